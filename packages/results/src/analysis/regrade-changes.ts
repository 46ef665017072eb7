import { type TrialRecord, withoutOverrides } from '../reports/trial-record.ts';
import { compare, type PairComparison } from './compare.ts';
import { scoresByTarget, scoresGained } from './target-scores.ts';

type Trials = Iterable<TrialRecord> | AsyncIterable<TrialRecord>;

async function* asGraded(trials: Trials): AsyncGenerator<TrialRecord> {
  for await (const trial of trials) yield withoutOverrides(trial);
}

/** What grading again has changed. Overrides are no part of grading, so it compares the original verdicts of all tests. */
export async function regradeChanges(
  old: Trials,
  regraded: Trials,
): Promise<{ changes: PairComparison[]; scoresGained: number; scoresLost: number }> {
  const [before, now] = [await scoresByTarget(asGraded(old)), await scoresByTarget(asGraded(regraded))];
  const { gained, lost } = scoresGained(before, now);
  return { changes: compare(before, now).pairs, scoresGained: gained, scoresLost: lost };
}
