import {
  decompress,
  endedSchema,
  Fault,
  type Outcome,
  type RegradeSource,
  type Trace,
  traceSchema,
} from '@evalfarm/shared';
import { grade } from '../grading/grade.ts';
import { scoreTrial } from '../grading/score.ts';
import { Spool } from '../snapshots/spool.ts';
import { loadStart } from '../snapshots/stored.ts';
import type { Attempt } from './attempt.ts';
import type { RunBlobs } from './blobs.ts';

export async function storedTrace({ trace }: RegradeSource, blobs: RunBlobs): Promise<Trace> {
  if (!trace) return { turns: [], sideCalls: [], acts: [] };
  return traceSchema.parse(JSON.parse((await decompress(await blobs.bytes(trace))).toString()));
}

/** Grades an earlier attempt's snapshots, step by step, as `runTrial` did. No agent runs. */
export async function regrade(attempt: Attempt, source: RegradeSource, trace: Trace): Promise<Outcome> {
  const { past, snapshots, start, snapshotTooLarge } = source;
  const { test, blobs, evidence, control } = attempt;
  const lastEnding = trace.acts.at(-1)?.ended;
  // An attempt that ended in an error can be regraded only if a check caused it, and the agent had gone as far as it
  // could. A broken check may have ended the trial before its later steps.
  const wasFinished = snapshots.length === test.steps.length || (lastEnding ?? 'end_turn') !== 'end_turn';
  const isRegradable = 'kind' in past && past.kind === 'check' && wasFinished;
  if ('kind' in past && !isRegradable) throw new Fault(past.kind, past.message, false);
  if (snapshotTooLarge)
    throw new Fault('worker', 'its workspace was too large to store, so it cannot be regraded', false);
  if (snapshots.length === 0 || trace.acts.length < snapshots.length)
    throw new Fault('worker', 'its workspace or its trace was not kept, so it cannot be regraded', false);

  const { graded, workspace } = evidence;
  workspace.start = start && (await loadStart(start, blobs));
  for (const [stepIndex, hash] of snapshots.entries()) {
    const agentRun = trace.acts[stepIndex] as Trace['acts'][number];
    agentRun.run = undefined;
    const turns = trace.turns.filter(({ step }) => step <= stepIndex + 1);
    const snapshot = Spool.of(await blobs.bytes(hash));
    graded.push(await grade(attempt, { stepIndex, snapshot, agentRun, turns }));
  }
  await control.assertFailuresAreReal(attempt);
  const ended = 'ended' in past ? past.ended : endedSchema.catch('end_turn').parse(lastEnding);
  return { status: 'scored', ended, ...scoreTrial(test, graded) };
}
