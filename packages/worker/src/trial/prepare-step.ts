import { type Action, asFault, messageOf, type StepSpec, shellQuote, startingFilesOf } from '@evalfarm/shared';
import { isAgentsDoing } from '../blame.ts';
import { recordSetUp, startWorkspace } from '../snapshots/take.ts';
import { runActions, ScriptFailed } from './actions.ts';
import type { Attempt } from './attempt.ts';
import { adoptBashrc } from './bashrc.ts';
import { TestFault } from './control.ts';
import type { Environment } from './environment.ts';

/**
 * Runs a step's setup. Returns false if the agent's earlier work made it fail, and throws for any other failure.
 */
export async function prepareStep(attempt: Attempt, { sandbox, proxy }: Environment, step: StepSpec): Promise<boolean> {
  const { test, blobs, evidence, control } = attempt;
  const isFirst = step === test.steps[0];
  const { entrypoint } = sandbox.spec.image;
  // An entry point ends by running its arguments. It runs in the background, so that it does not block the trial.
  const startsService = isFirst && test.runsEntrypoint && entrypoint.length > 0;
  const service = startsService ? [{ run: `${entrypoint.map(shellQuote).join(' ')} sh -c 'sleep infinity' &` }] : [];
  // `startWorkspace` puts the starting files.
  const startingCount = isFirst ? startingFilesOf(test).length : 0;
  const prepare = step.prepare.map((action, index) =>
    index < startingCount ? { ...action, files: undefined } : action,
  );
  const actions: Action[] = [...service, ...prepare];
  proxy?.allow(test.network.agent);
  try {
    if (isFirst) await startWorkspace(attempt, sandbox);
    if (isFirst && test.readsBashrc) await adoptBashrc(sandbox);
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
