import { messageOf } from '@evalfarm/shared';
import type Docker from 'dockerode';
import { Fault } from '../fault.ts';

/** What ran in the container brought it down. That is the agent's doing, and is graded. */
export class SandboxDied extends Error {
  constructor(readonly outOfMemory: boolean) {
    super(outOfMemory ? 'the container ran out of memory and died' : 'the container was killed or hung from inside');
  }
}

const ENGINE_TIMEOUT_MS = 15_000;
const KILLED = 137;
const TERMINATED = 143;
/** The relay's input ended, or the engine found it dead after a restart. */
const DETACHED = [0, 255];

/**
 * Decides whose fault it is that the relay is gone or silent, and leaves the container stopped.
 * An unprivileged agent cannot signal the relay, so a signal came from outside.
 */
export async function blame(
  container: Docker.Container,
  hadRoot: boolean,
  wasSilent: boolean,
): Promise<SandboxDied | Fault> {
  const abortSignal = AbortSignal.timeout(ENGINE_TIMEOUT_MS);
  try {
    const { Paused } = (await container.inspect({ abortSignal })).State;
    if (Paused) return new Fault('sandbox', 'the container was paused from outside', true);
    if (wasSilent) await container.kill({ abortSignal }).catch(() => {});
    await container.wait({ abortSignal });
    const { OOMKilled, ExitCode } = (await container.inspect({ abortSignal })).State;
    const wasSignalled = ExitCode === KILLED || ExitCode === TERMINATED;
    const fromOutside = wasSignalled ? !hadRoot && !OOMKilled : DETACHED.includes(ExitCode);
    if (wasSilent || !fromOutside) return new SandboxDied(OOMKilled);
    return new Fault('sandbox', `the container was stopped from outside (exit ${ExitCode})`, true);
  } catch (error) {
    return new Fault('sandbox', `the engine lost the container: ${messageOf(error)}`, true);
  }
}
