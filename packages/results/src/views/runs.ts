import { dateFormatIn, type ShownFacts, shownFacts } from '@evalfarm/shared';
import { LRUCache } from 'lru-cache';
import { activityOf, type StateAndCause, stateOf } from '../reports/status.ts';
import { regradesOf } from '../store/lineage.ts';
import { hasOverrides, type TestSetAside, testsSetAside } from '../store/overrides.ts';
import { countRuns, findRunIds, runStarts } from '../store/run-filter.ts';
import { type RunTotals, revisionOf } from '../store/run-totals.ts';
import type { Store } from '../store/store.ts';
import { type Page, readPage } from './paging.ts';
import type { RunCache, RunData } from './run-cache.ts';

export interface RunListItem extends RunTotals, StateAndCause, Pick<ShownFacts, 'name' | 'labels' | 'startedBy'> {
  id: string;
  /** In ISO 8601. */
  started: string;
  suites: string[];
  targets: string[];
  tests: number;
  repeats: number;
  regradeOf: string | null;
  isValidation: boolean;
  importedFrom: string | null;
}

export interface RunView extends RunListItem {
  tags: string[];
  /** The runs that graded this one's work again. */
  regrades: string[];
  /** It has an overridden trial, or a test that is set aside. */
  hasOverrides: boolean;
  setAside: TestSetAside[];
  /** Changes whenever the run does, or one of its trials starts. */
  revision: string;
}

interface RunQuery {
  page: number;
  /** Text to find in an id, a name, a label, a target, a suite, or the start time as it is shown in `timeZone`. */
  search?: string;
  timeZone?: string;
  target?: string;
  label?: string;
}

const PAGE_SIZE = 30;

export function runListItem(data: RunData): RunListItem {
  const { store, id, run, totals } = data;
  const { name, labels, startedBy } = shownFacts(run.origin);
  return {
    id,
    ...{ name, labels, startedBy },
    started: new Date(run.createdAt).toISOString(),
    ...stateOf(store, data.progress),
    ...totals,
    suites: [...new Set(run.tests.map(({ suite }) => suite))],
    targets: data.targetNames,
    tests: run.tests.length,
    repeats: run.repeats,
    regradeOf: run.origin.regradeOf ?? null,
    isValidation: run.origin.validation ?? false,
    importedFrom: run.origin.importedFrom ?? null,
  };
}

export function runView(data: RunData): RunView {
  const tags = [...new Set(data.run.tests.flatMap((test) => test.tags))].sort();
  const item = runListItem(data);
  const running = item.state === 'running' ? activityOf(data.store, data.id).runningTrials : [];
  const overrides = {
    hasOverrides: hasOverrides(data.store, data.id),
    setAside: [...testsSetAside(data.store, data.id).values()],
  };
  return {
    ...item,
    ...overrides,
    tags,
    regrades: regradesOf(data.store, data.id),
    revision: [data.revision, ...running].join(' '),
  };
}

/** Text with no digit is not taken for a date, or "mar" would find all of March. */
function runsStartedAt(store: Store, text: string, timeZone: string | undefined): string[] {
  if (!/\d/.test(text)) return [];
  const format = dateFormatIn(timeZone);
  const part = text.toLowerCase();
  return runStarts(store).flatMap(({ id, createdAt }) => (format(createdAt).toLowerCase().includes(part) ? id : []));
}

/** The list of runs. It caches finished runs' items, because a page of large runs does not fit in the `RunCache`. */
export class RunList {
  private readonly finished = new LRUCache<string, RunListItem>({ max: 10 * PAGE_SIZE });

  constructor(private readonly cache: RunCache) {}

  /** Newest run first. */
  view({ page, timeZone, ...query }: RunQuery): Page<RunListItem> {
    const { store } = this.cache;
    const search = query.search?.trim() ?? '';
    const alsoFound = runsStartedAt(store, search, timeZone);
    const filter = { search, alsoFound, target: query.target ?? null, label: query.label ?? null };
    return readPage(countRuns(store, filter), page, PAGE_SIZE, (start) =>
      findRunIds(store, filter, start, PAGE_SIZE).map((id) => this.itemOf(id)),
    );
  }

  private itemOf(id: string): RunListItem {
    const key = `${id} ${revisionOf(this.cache.store, id)}`;
    const item = this.finished.get(key) ?? runListItem(this.cache.of(id));
    if (item.pending === 0) this.finished.set(key, item);
    return item;
  }
}
