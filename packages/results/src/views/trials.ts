import { oneLine, plural } from '@evalfarm/shared';
import { targetId } from '../analysis/target-scores.ts';
import { describeCheck, type TrialRecord, trialRecord } from '../reports/trial-record.ts';
import { type TrialState, trialProgress } from '../reports/trial-state.ts';
import { countTrials, findTrialIds } from '../store/search.ts';
import { attemptsOf, findTrial } from '../store/trials.ts';
import { type Filter, type ResolvedFilter, scopeOf } from './filter.ts';
import { type Page, readPage } from './paging.ts';
import type { RunData } from './run-cache.ts';

export interface TrialListItem extends Pick<TrialRecord, 'trial' | 'test' | 'repeat' | 'score' | 'durationMs'> {
  target: string;
  outcome: Exclude<Filter['outcome'], 'flagged' | undefined> | 'running' | 'cut off';
  /** A one-line summary of the error or the first failed check. */
  trouble: string;
}

type StatedRecord = TrialRecord & { state?: TrialState };

const PAGE_SIZE = 50;

export function outcomeOf({ status, passed, state = status }: StatedRecord): TrialListItem['outcome'] {
  return state === 'scored' ? (passed ? 'passed' : 'failed') : state === 'cut-off' ? 'cut off' : state;
}

function describeProblem({ error, ended, checks }: TrialRecord, wanted: string | undefined): string {
  if (error) return `${error.kind}: ${oneLine(error.message)}`;
  const failed = checks.filter(({ score }) => score < 1);
  const first = failed.find(({ name }) => name === wanted) ?? failed[0];
  return [
    ended && ended !== 'end_turn' && `ended: ${ended}`,
    first && oneLine(describeCheck(first)),
    failed.length > 1 && `and ${plural(failed.length - 1, 'more check')}`,
  ]
    .filter(Boolean)
    .join('; ');
}

export function trialListItem(record: StatedRecord, check?: string): TrialListItem {
  const { trial, test, repeat, score, durationMs } = record;
  const [target, outcome, trouble] = [targetId(record), outcomeOf(record), describeProblem(record, check)];
  return { trial, test, target, repeat, outcome, score, durationMs, trouble };
}

export function trialList(data: RunData, query: ResolvedFilter & { page: number }): Page<TrialListItem> {
  const { store, run } = data;
  const { outcome = null, failures, page } = query;
  const { tests, target = null } = scopeOf(data, query);
  const filter = { run: run.id, tests, target, outcome, numbers: failures?.map(({ number }) => number) };
  return readPage(countTrials(store, filter), page, PAGE_SIZE, (start) =>
    findTrialIds(store, filter, start, PAGE_SIZE).map((id) => {
      const trial = findTrial(store, id);
      const isUnderWay = trial.status === 'pending' && trial.attempts > 0;
      const state = isUnderWay ? trialProgress(store, trial, attemptsOf(store, id)).state : undefined;
      return trialListItem({ ...trialRecord(run, trial), state }, failures?.[0]?.check);
    }),
  );
}
