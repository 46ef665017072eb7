// Brings a container to the state that a shell is opened on, with the steps that a trial and its grading take.
import { gradesInPlace, type StepSpec, type TestSpec, UserError } from '@evalfarm/shared';
import { checksByHand } from '@evalfarm/suites/by-hand';
import { collectArtifacts } from '../artifacts/collect.ts';
import { agentUserOf, gradingUserOf } from '../sandbox/container.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { WorkspaceRecord } from '../snapshots/record.ts';
import { restoreWorkspace } from '../snapshots/restore.ts';
import { Spool } from '../snapshots/spool.ts';
import { loadStart } from '../snapshots/stored.ts';
import { runActions } from '../trial/actions.ts';
import { type Attempt, newEvidence } from '../trial/attempt.ts';
import { type Environment, startAgentEnvironment } from '../trial/environment.ts';
import { prepareStep } from '../trial/prepare-step.ts';
import { prepareVerifier, startVerifier } from '../trial/verifier.ts';
import type { ShellSubject } from './subject.ts';

/** Its container is removed when the attempt's signal aborts. */
export interface Rebuilt {
  environment: Environment;
  /** An attempt that can grade the container as it stands. */
  attempt: Attempt;
  /** Who the shell runs as, its variables besides the container's, and the hosts that it may reach. */
  user: string;
  env: Record<string, string>;
  hosts: string[];
}

export async function rebuild(attempt: Attempt, subject: ShellSubject): Promise<Rebuilt> {
  const { test, blobs } = attempt;
  const step = test.steps[subject.stepIndex] as StepSpec;
  if (!subject.hidden) return agentsContainer(attempt, subject);

  const rebuilt = await (step.verifier ? verifiersContainer(attempt, subject) : agentsContainer(attempt, subject));
  const { sandbox, proxy } = rebuilt.environment;
  const { files, env } = checksByHand(test, step);
  const hosts = step.gradingHosts ?? test.network.grading;
  proxy?.allow(hosts);
  await runActions(step.reveal, sandbox, blobs);
  for (const [path, text] of Object.entries(files)) await sandbox.write(path, text);
  return { ...rebuilt, user: gradingUserOf(step, sandbox.spec) ?? rebuilt.user, env, hosts };
}

async function agentsContainer(given: Attempt, subject: ShellSubject): Promise<Rebuilt> {
  const { test, evidence } = given;
  const { work, hidden, stepIndex } = subject;
  const step = test.steps[stepIndex] as StepSpec;
  // The stored start is exact, so the setup runs again only if it does more than that holds. It may start a server or,
  // for a test that is graded by a patch, move git's objects out of the workspace.
  const runsSetUp =
    !work || test.grading === 'in-place' || Boolean(test.services || test.gradesPatch || work.snapshotTooLarge);
  const attempt = runsSetUp ? given : { ...given, test: withoutSetUp(test) };
  // The container gets a proxy only for hosts that it is told about at its start.
  const agent = hidden && !gradesInPlace(test) ? [...test.network.agent, ...test.network.grading] : test.network.agent;
  const environment = await startAgentEnvironment({ ...given, test: { ...test, network: { ...test.network, agent } } });
  const { sandbox, proxy } = environment;
  await prepareStep(attempt, environment, attempt.test.steps[0] as StepSpec);

  const user = agentUserOf(step, sandbox.spec);
  await sandbox.switchUser({ user, state: [] });
  if (subject.image && subject.image !== sandbox.spec.image.id)
    evidence.notes.add(`this engine lacks the trial's image ${subject.image}, so the test's image is as it is today`);
  if (work) await restoreWork(given, subject, sandbox, runsSetUp);
  const hosts = step.agentHosts ?? test.network.agent;
  proxy?.allow(hosts);
  return { environment, attempt, user, env: {}, hosts };
}

function withoutSetUp(test: TestSpec): TestSpec {
  return { ...test, steps: test.steps.map((step) => ({ ...step, prepare: [] })) };
}

async function restoreWork(
  attempt: Attempt,
  { work, stepIndex, image }: ShellSubject,
  sandbox: Sandbox,
  hasRunSetUp: boolean,
): Promise<void> {
  const { blobs } = attempt;
  if (sandbox.spec.workdir === '/')
    throw new UserError('its test works in /, and so has no workspace that a snapshot could hold');
  using workspace = new WorkspaceRecord();
  workspace.start = work?.start && (await loadStart(work.start, blobs));
  // Only an unused container can be adapted to another image than the agent had.
  const evidence = { ...newEvidence(workspace), image: hasRunSetUp ? sandbox.spec.image.id : image };
  const snapshot = Spool.of(await blobs.bytes(work?.snapshots[stepIndex] as string));
  await restoreWorkspace({ ...attempt, evidence }, sandbox, snapshot);
  if (hasRunSetUp)
    attempt.evidence.notes.add(
      `only ${sandbox.spec.workdir} is as the agent left it; the rest is as the test's setup makes it`,
    );
}

async function verifiersContainer(attempt: Attempt, subject: ShellSubject): Promise<Rebuilt> {
  const { test, blobs } = attempt;
  const { work, stepIndex } = subject;
  const step = test.steps[stepIndex] as StepSpec;
  const collected = work
    ? Spool.of(await blobs.bytes(work.collected?.[stepIndex] as string))
    : await startingArtifacts(attempt, subject);
  const environment = await startVerifier(attempt, step, collected);
  await prepareVerifier(attempt, step, collected, environment);
  // From here on the checks run in this container, as if it were the agent's.
  const steps = test.steps.map(({ verifier: _, ...rest }) => rest);
  const inPlace = { ...attempt, test: { ...test, steps, grading: 'in-place' as const } };
  return { environment, attempt: inPlace, user: environment.sandbox.spec.user, env: {}, hosts: [] };
}

async function startingArtifacts(attempt: Attempt, subject: ShellSubject): Promise<Spool> {
  using environment = (await agentsContainer(attempt, subject)).environment;
  return (await collectArtifacts(attempt, environment, subject.stepIndex)) as Spool;
}
