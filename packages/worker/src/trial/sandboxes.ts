import { clip } from '@evalfarm/shared';
import { Fault } from '../fault.ts';
import { WORKSPACE } from '../guest/layout.ts';
import { type Image, UNPRIVILEGED_USER } from '../sandbox/container.ts';
import { Sandbox } from '../sandbox/sandbox.ts';
import type { Attempt } from './attempt.ts';

/** A short limit is meant for the agent, not for the setup script. */
const MIN_SETUP_MS = 10 * 60_000;

async function testImage({ test, images, blobs }: Attempt): Promise<Image> {
  const { image, install } = test;
  let base: Image;
  if (image === undefined) base = await images.default();
  else if (typeof image === 'string') base = await images.named(image);
  else base = await images.built(image.context, () => blobs.bytes(image.context));
  return install ? images.installed(base, { script: install }) : base;
}

async function start(attempt: Attempt, image: Image, role: string): Promise<Sandbox> {
  const { engine, images, test, limits, job, evidence, signal } = attempt;
  const spec = {
    image,
    limits,
    runtimeVolume: await images.runtimeVolume(),
    user: test.user ?? UNPRIVILEGED_USER,
    workdir: WORKSPACE,
    labels: { 'evalfarm.run': job.run, 'evalfarm.trial': job.trial, 'evalfarm.role': role },
    onNote: (note: string) => void evidence.notes.add(role === 'agent' ? note : `while grading, ${note}`),
  };
  return Sandbox.start(engine, spec, signal).catch((error) => {
    images.forget();
    throw error;
  });
}

export async function startAgentSandbox(attempt: Attempt): Promise<Sandbox> {
  const { agent } = attempt.job;
  let image = await testImage(attempt);
  attempt.evidence.image = image.id;
  if (agent.kind === 'command' && agent.install) {
    const agentFiles = agent.files ? await attempt.blobs.bytes(agent.files) : undefined;
    image = await attempt.images.installed(image, { script: agent.install, agentFiles }, agent.files);
  }
  return start(attempt, image, 'agent');
}

export async function startGradingSandbox(attempt: Attempt): Promise<Sandbox> {
  return start(attempt, await testImage(attempt), 'grading');
}

/** Lays out the starting files and runs the test's setup. No agent has run yet, so no failure here is one's. */
export async function prepareWorkspace({ test, blobs, limits }: Attempt, sandbox: Sandbox): Promise<void> {
  try {
    if (test.files) await sandbox.put(await blobs.bytes(test.files));
    if (!test.setup) return;
    const timeoutMs = Math.max(limits.timeoutMs, MIN_SETUP_MS);
    const { exitCode, stdout, stderr } = await sandbox.exec({ command: `set -e; ${test.setup}`, timeoutMs });
    if (exitCode !== 0)
      throw new Error(`its setup script exited with ${exitCode}: ${clip((stdout + stderr).trim(), 1000)}`);
  } catch (error) {
    if (error instanceof Fault) throw error;
    throw new Fault('sandbox', `the test could not be set up: ${(error as Error).message}`, true);
  }
}
