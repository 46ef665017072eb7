import { oneLine, plural } from '@evalfarm/shared';
import { nameOf } from '../analysis/sample.ts';
import { describeCheck, type TrialRecord, trialRecord } from '../results/trial-record.ts';
import { findTrial } from '../store/trials.ts';
import { type Filter, type ResolvedFilter, scopeOf } from './filter.ts';
import { type Page, readPage } from './paging.ts';
import type { RunData } from './run-cache.ts';

export interface TrialLine extends Pick<TrialRecord, 'trial' | 'test' | 'repeat' | 'score' | 'durationMs'> {
  target: string;
  outcome: NonNullable<Filter['outcome']>;
  /** What went wrong first. */
  trouble: string;
}

const PAGE_SIZE = 50;
const MATCHING = `
  SELECT id FROM trials
  WHERE run = :run AND test IN (SELECT value FROM json_each(:tests)) AND target = coalesce(:target, target)
    AND (:outcome IS NULL OR :outcome = iif(status = 'scored', iif(passed, 'passed', 'failed'), status))
    AND (:numbers IS NULL OR number IN (SELECT value FROM json_each(:numbers)))`;

export function outcomeOf({ status, passed }: TrialRecord): TrialLine['outcome'] {
  return status === 'scored' ? (passed ? 'passed' : 'failed') : status;
}

function troubleOf({ error, ended, checks }: TrialRecord, wanted: string | undefined): string {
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

export function trialLine(record: TrialRecord, check?: string): TrialLine {
  const { trial, test, repeat, score, durationMs } = record;
  const [target, outcome, trouble] = [nameOf(record), outcomeOf(record), troubleOf(record, check)];
  return { trial, test, target, repeat, outcome, score, durationMs, trouble };
}

export function trialList(data: RunData, query: ResolvedFilter & { page: number }): Page<TrialLine> {
  const { store, run } = data;
  const { outcome = null, failures, page } = query;
  const { tests, target = null } = scopeOf(data, query);
  const numbers = failures ? JSON.stringify(failures.map(({ number }) => number)) : null;
  const values = { run: run.id, tests: JSON.stringify(tests), target, outcome, numbers };
  const total = store.sql<number>(`SELECT count(*) FROM (${MATCHING})`).pluck().get(values) as number;
  return readPage(total, page, PAGE_SIZE, (start) =>
    store
      .sql<string>(`${MATCHING} ORDER BY number LIMIT ${PAGE_SIZE} OFFSET :start`)
      .pluck()
      .all({ ...values, start })
      .map((id) => trialLine(trialRecord(run, findTrial(store, id)), failures?.[0]?.check)),
  );
}
