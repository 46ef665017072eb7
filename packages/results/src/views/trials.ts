import { oneLine, plural, trialId } from '@evalfarm/shared';
import { targetId } from '../analysis/target-scores.ts';
import { describeCheck, type TrialRecord, trialRecord } from '../reports/trial-record.ts';
import { type TrialState, trialProgress } from '../reports/trial-state.ts';
import { attemptsOf, findTrial } from '../store/trials.ts';
import { type Filter, trialsFailing, trialsMatching } from './filter.ts';
import { type Page, readPage } from './paging.ts';
import type { RunData } from './run-cache.ts';

export interface TrialListItem extends Pick<TrialRecord, 'trial' | 'test' | 'repeat' | 'score' | 'durationMs'> {
  target: string;
  outcome: Exclude<Filter['outcome'], 'flagged' | undefined> | 'running' | 'cut off';
  /** A one-line summary of the error or the first failed check. */
  trouble: string;
  mark?: 'overridden' | 'set aside';
}

type RecordWithState = TrialRecord & { state?: TrialState };

const PAGE_SIZE = 50;

export function outcomeOf({ status, passed, state = status }: RecordWithState): TrialListItem['outcome'] {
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

export function trialListItem(record: RecordWithState, check?: string): TrialListItem {
  const { trial, test, repeat, score, durationMs } = record;
  const [target, outcome, trouble] = [targetId(record), outcomeOf(record), describeProblem(record, check)];
  const mark = record.setAside ? 'set aside' : record.overrides && 'overridden';
  return { trial, test, target, repeat, outcome, score, durationMs, trouble, mark };
}

export function trialList(data: RunData, query: Filter & { page: number }): Page<TrialListItem> {
  const { store, run } = data;
  const { check, page } = query;
  const numbers =
    check === undefined ? trialsMatching(data, query) : trialsFailing(data, check, query).map(({ number }) => number);
  return readPage(numbers.length, page, PAGE_SIZE, (start, end) =>
    numbers.slice(start, end).map((number) => {
      const id = trialId(run.id, number);
      const trial = findTrial(store, id);
      const hasStarted = trial.status === 'pending' && trial.attempts > 0;
      const state = hasStarted ? trialProgress(store, trial, attemptsOf(store, id)).state : undefined;
      return trialListItem({ ...trialRecord(run, trial), state }, check);
    }),
  );
}
