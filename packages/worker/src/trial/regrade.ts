import {
  endedSchema,
  Fault,
  NOT_REGRADABLE,
  type Outcome,
  type RegradeSource,
  type StepSpec,
  type Trace,
} from '@evalfarm/shared';
import { grade } from '../grading/grade.ts';
import { meetsMinimumScores, scoreTrial } from '../grading/score.ts';
import { Spool } from '../snapshots/spool.ts';
import { loadStart } from '../snapshots/stored.ts';
import type { Attempt } from './attempt.ts';

/** Grades an earlier attempt's snapshots or artifacts, step by step, as `runTrial` did. No agent runs. */
export async function regrade(attempt: Attempt, source: RegradeSource, trace: Trace): Promise<Outcome> {
  const { past, snapshots, start, snapshotTooLarge, collected } = source;
  // Of the tests with artifacts, only those with a separate verifier are regraded.
  const archives = collected ?? snapshots;
  const { test, blobs, evidence, control } = attempt;
  const lastEnding = trace.acts.at(-1)?.ended;
  // An attempt that ended in an error can be regraded only if a check caused it, and the agent had gone as far as it
  // could. A broken check may have ended the trial before its later steps.
  const endedEarly = (lastEnding ?? 'end_turn') !== 'end_turn' && !test.combine;
  const wasFinished = archives.length === test.steps.length || endedEarly;
  const isRegradable = 'kind' in past && past.kind === 'check' && wasFinished;
  if ('kind' in past && !isRegradable) throw new Fault(past.kind, past.message, false);
  if (collected?.length === 0)
    throw new Fault('worker', `its artifacts were too large to store, so it ${NOT_REGRADABLE}`, false);
  if (snapshotTooLarge && !collected)
    throw new Fault('worker', `its workspace was too large to store, so it ${NOT_REGRADABLE}`, false);
  if (archives.length === 0 || trace.acts.length < archives.length)
    throw new Fault('worker', `its workspace or its trace was not kept, so it ${NOT_REGRADABLE}`, false);

  const { graded, workspace } = evidence;
  if (start && !collected) workspace.start = await loadStart(start, blobs);
  for (const [stepIndex, hash] of archives.entries()) {
    const agentRun = trace.acts[stepIndex] as Trace['acts'][number];
    agentRun.run = undefined;
    const turns = trace.turns.filter(({ step }) => step <= stepIndex + 1);
    const archive = Spool.of(await blobs.bytes(hash));
    const checks = await grade(attempt, { stepIndex, archive, agentRun, turns });
    graded.push(checks);
    if (!meetsMinimumScores(test.steps[stepIndex] as StepSpec, checks)) break;
    // The earlier checks ended the trial here. Zeros for the later steps would not be the agent's.
    if (source.missedMinimum && stepIndex === archives.length - 1)
      throw new Fault(
        'check',
        `step ${stepIndex + 1} now meets its min_reward, but the agent was never given the next, so it ${NOT_REGRADABLE}`,
        false,
      );
  }
  await control.assertFailuresAreReal(attempt);
  const ended = 'ended' in past ? past.ended : endedSchema.catch('end_turn').parse(lastEnding);
  return { status: 'scored', ended, ...scoreTrial(test, graded) };
}
