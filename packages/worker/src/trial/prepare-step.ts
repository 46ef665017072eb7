import { type Action, asFault, messageOf, type StepSpec, startingFilesOf } from '@evalfarm/shared';
import { statePaths } from '../agents/adapter.ts';
import { isAgentsDoing } from '../blame.ts';
import { agentUserOf } from '../sandbox/container.ts';
import { RelayError } from '../sandbox/relay-client.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { recordSetUp, startWorkspace } from '../snapshots/take.ts';
import { entrypointActions, runActions, ScriptFailed } from './actions.ts';
import type { Attempt } from './attempt.ts';
import { adoptBashrc } from './bashrc.ts';
import { TestFault } from './control.ts';
import type { Environment } from './environment.ts';

/**
 * Runs a step's setup. Returns false if the agent's earlier work made it fail, and throws for any other failure.
 */
export async function prepareStep(attempt: Attempt, environment: Environment, step: StepSpec): Promise<boolean> {
  const { sandbox, proxy, services } = environment;
  const { test, blobs, evidence, control } = attempt;
  const isFirst = step === test.steps[0];
  const entrypoint = isFirst && test.runsEntrypoint && !services ? entrypointActions(sandbox.spec.image) : [];
  // `startWorkspace` puts the starting files.
  const startingCount = isFirst ? startingFilesOf(test).length : 0;
  const prepare = step.prepare.map((action, index) =>
    index < startingCount ? { ...action, files: undefined } : action,
  );
  const actions: Action[] = [...entrypoint, ...prepare];
  proxy?.allow(step.setUpHosts ?? step.agentHosts ?? test.network.agent);
  try {
    if (isFirst) await startWorkspace(attempt, sandbox);
    if (isFirst && test.readsBashrc) await adoptBashrc(sandbox);
    if (step.user !== undefined) await switchUser(attempt, sandbox, agentUserOf(step, sandbox.spec));
    if (isFirst) await services?.start(sandbox);
    await runActions(actions, sandbox, blobs);
    if (actions.some(({ run }) => run)) await sandbox.keepRunningProcesses();
    const { start } = evidence.workspace;
    if (isFirst && start && actions.some(({ run, files }) => run || files)) await recordSetUp(attempt, sandbox, start);
    return true;
  } catch (error) {
    const what = isFirst ? 'the test could not be set up' : 'a later step could not be set up';
    if (isFirst || !(error instanceof ScriptFailed || isAgentsDoing(error))) throw asFault(error, 'sandbox', what);
    const fault = new TestFault('sandbox', `${what}: ${messageOf(error)}`, true);
    if (error instanceof ScriptFailed) {
      // This throws if the host ran short of memory or disk.
      await sandbox.stopProcesses();
      await control.assertAgentBrokeSetUp(attempt, test.steps.indexOf(step), fault);
    }
    evidence.notes.add(fault.message);
    return false;
  }
}

/** The agent may have removed the user, or not made it, so a failure counts as that of a setup script. */
async function switchUser({ job }: Attempt, sandbox: Sandbox, user: string): Promise<void> {
  await sandbox.switchUser({ user, state: statePaths(job.agent) }).catch((error) => {
    throw error instanceof RelayError ? new ScriptFailed(error.message) : error;
  });
}
