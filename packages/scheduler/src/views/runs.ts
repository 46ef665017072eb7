import { type RunStatus, stateOf } from '../results/status.ts';
import { type Page, readPage } from './paging.ts';
import type { Counts, RunCache, RunData } from './run-cache.ts';

export interface RunLine extends Counts {
  id: string;
  /** In ISO 8601. */
  started: string;
  state: RunStatus['state'];
  costUsd: number | null;
  suites: string[];
  targets: string[];
  tests: number;
  repeats: number;
  regradeOf: string | null;
  importedFrom: string | null;
}

export interface RunFacts extends RunLine {
  tags: string[];
  /** It changes when the run does. */
  revision: string;
}

const PAGE_SIZE = 30;
const MATCHING = `FROM runs WHERE created_at <= coalesce((SELECT created_at FROM runs WHERE id = :upTo), created_at) AND (
  instr(lower(id), :search)
  OR id IN (SELECT run FROM targets WHERE instr(lower(agent || ' ' || coalesce(model, '')), :search))
  OR id IN (SELECT run FROM tests WHERE instr(lower(suite), :search)))`;

export function runLine(data: RunData): RunLine {
  const { store, id, run, reading } = data;
  const { total, passed, failed, errors, cancelled, pending, costUsd } = reading;
  return {
    id,
    started: new Date(run.createdAt).toISOString(),
    state: stateOf(pending > 0 && store.isRunLocked(id), reading),
    ...{ total, passed, failed, errors, cancelled, pending, costUsd },
    suites: [...new Set(run.tests.map(({ suite }) => suite))],
    targets: data.targetNames,
    tests: run.tests.length,
    repeats: run.repeats,
    regradeOf: run.origin.regradeOf ?? null,
    importedFrom: run.origin.importedFrom ?? null,
  };
}

export function runFacts(data: RunData): RunFacts {
  const tags = [...new Set(data.run.tests.flatMap((test) => test.tags))].sort();
  return { ...runLine(data), tags, revision: data.revision };
}

/** The newest first. `search` is part of an id, a target or a suite, and `upTo` the newest run to list. */
export function runList(cache: RunCache, query: { page: number; search?: string; upTo?: string }): Page<RunLine> {
  const { store } = cache;
  const { page, upTo = null } = query;
  const search = query.search?.trim().toLowerCase() ?? '';
  const total = store.sql<number>(`SELECT count(*) ${MATCHING}`).pluck().get({ search, upTo }) as number;
  const ids = store.sql<string>(
    `SELECT id ${MATCHING} ORDER BY created_at DESC, rowid DESC LIMIT ${PAGE_SIZE} OFFSET :start`,
  );
  return readPage(total, page, PAGE_SIZE, (start) =>
    ids
      .pluck()
      .all({ search, upTo, start })
      .map((id) => runLine(cache.of(id))),
  );
}
