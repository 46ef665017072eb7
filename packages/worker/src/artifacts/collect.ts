// After the agent's step: runs the test's collect commands, and packs its artifacts into one archive.
import { type Artifact, asFault, type CollectCommand, clip, formatDuration, type StepSpec } from '@evalfarm/shared';
import type { Pack } from 'tar-stream';
import { isAgentsDoing, SandboxDied } from '../blame.ts';
import { RelayError } from '../sandbox/relay-client.ts';
import type { Service } from '../services/service.ts';
import { makeArchive } from '../snapshots/archive.ts';
import type { Spool } from '../snapshots/spool.ts';
import type { Attempt } from '../trial/attempt.ts';
import type { Environment } from '../trial/environment.ts';
import { copyTree, pathInside } from './copy-tree.ts';
import { excludedBy } from './exclude.ts';
import { Omissions } from './omissions.ts';
import { NoArtifact, readPath } from './read-path.ts';

/** Adds the step's artifacts, if it has any, to the evidence. Whatever the agent did to them only gives a note. */
export async function collectArtifacts(
  attempt: Attempt,
  environment: Environment,
  stepIndex: number,
  /** Whether the agent's container is of no more use. */
  isLast = stepIndex === attempt.test.steps.length - 1,
): Promise<Spool | undefined> {
  const { test, evidence } = attempt;
  const { artifacts, collect = [], setUpHosts, verifier } = test.steps[stepIndex] as StepSpec;
  if (!artifacts) return undefined;
  if (setUpHosts) environment.proxy?.allow(setUpHosts);
  const read: Artifact[] = [];
  const collectFrom = async (isWanted: (one: { service?: string }) => unknown, tar: Pack): Promise<void> => {
    for (const command of collect.filter(isWanted)) await runCommand(attempt, environment, command);
    for (const artifact of artifacts.filter(isWanted)) {
      if (read.some((earlier) => overlap(earlier, artifact))) continue;
      read.push(artifact);
      await addArtifact(attempt, environment, artifact, tar);
    }
  };
  try {
    const archive = await makeArchive(async (tar) => {
      await collectFrom(({ service }) => !service, tar);
      // Nothing of the agent's may change a service's state while that is collected.
      if (verifier && isLast) await stopProcesses(environment, true);
      else if (collect.length > 0) await stopProcesses(environment, false);
      await collectFrom(({ service }) => service, tar);
    });
    evidence.workspace.addCollected(stepIndex, archive);
    return archive;
  } catch (error) {
    throw asFault(error, 'sandbox', 'the artifacts could not be collected');
  }
}

/** This throws if the host ran short of memory or disk, which may be why a command failed. */
async function stopProcesses({ sandbox }: Environment, everything: boolean): Promise<void> {
  await sandbox.stopProcesses(everything).catch((error) => {
    if (!isAgentsDoing(error)) throw error;
  });
}

function serviceOf({ services }: Environment, name: string | undefined): Service | undefined {
  return name === undefined ? undefined : (services?.get(name) as Service);
}

function overlap({ destination: a }: Artifact, { destination: b }: Artifact): boolean {
  return (pathInside(a, b) ?? pathInside(b, a)) !== undefined;
}

async function runCommand({ evidence }: Attempt, environment: Environment, collect: CollectCommand): Promise<void> {
  const { command, timeoutMs, user } = collect;
  const [{ sandbox }, service] = [environment, serviceOf(environment, collect.service)];
  const note = (what: string): void =>
    void evidence.notes.add(`the collect command ${JSON.stringify(clip(command, 100))} ${what}`);
  try {
    const { exitCode, stdout, stderr, timedOut } = await (service?.exec({ command, timeoutMs, user }) ??
      sandbox.execAgentCode({ command, timeoutMs, user: user ?? sandbox.spec.image.user }));
    if (timedOut) note(`timed out after ${formatDuration(timeoutMs)}`);
    else if (exitCode !== 0) note(`exited with ${exitCode}: ${clip((stderr || stdout).trim(), 300)}`);
  } catch (error) {
    if (!(error instanceof SandboxDied || error instanceof RelayError)) throw error;
    note(`could not run: ${error.message}`);
  }
}

async function addArtifact(attempt: Attempt, environment: Environment, artifact: Artifact, tar: Pack): Promise<void> {
  const { source, destination, exclude } = artifact;
  const { notes } = attempt.evidence;
  const { container } = serviceOf(environment, artifact.service) ?? environment.sandbox;
  const content = await readPath(container, source, attempt.limits).catch((error) => {
    if (!(error instanceof NoArtifact)) throw error;
    notes.add(`the artifact ${source} was not collected: ${error.message}`);
  });
  if (!content) return;
  using archive = content.archive;
  const omissions = new Omissions(source);
  await copyTree(archive, tar, {
    from: content.top,
    to: destination,
    isExcluded: excludedBy(exclude),
    onOmitted: omissions.add,
  });
  omissions.report((note) => notes.add(note));
}
