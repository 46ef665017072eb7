import { readFileSync } from 'node:fs';
import { formatLimits, groupBy, hashOf, MAX, productPath, UserError } from '@evalfarm/shared';
import { recordsOf } from '../reports/trial-record.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { dashboardHtml } from '../views/dashboard-html.ts';
import { type Grid, grid } from '../views/grid.ts';
import { type LeaderboardView, leaderboardView } from '../views/leaderboard.ts';
import { RunData } from '../views/run-cache.ts';
import { type RunListItem, runListItem } from '../views/runs.ts';
import { trialPages } from '../views/trial.ts';
import { type TrialListItem, trialListItem } from '../views/trials.ts';
import type { ExportOptions } from './index.ts';

/**
 * The data of an exported leaderboard page. By default it has only the tests' names and scores, because a check's name
 * or reason, or an error message, could give an answer away.
 */
export interface PublishedView {
  run: Omit<RunListItem, 'importedFrom' | 'name' | 'labels' | 'startedBy'>;
  isImported: boolean;
  board: LeaderboardView;
  grid: Grid;
  limits: { text: string; tests: number }[];
  /** A hash of the tests' definitions. It is equal for two runs of the same tests. */
  testsDigest: string | null;
  version: string;
  /** In ISO 8601. */
  exported: string;
  /** Null unless the export has `traces`. */
  trials: TrialListItem[] | null;
}

function publishedView(data: RunData, traces: boolean): PublishedView {
  const { store, run } = data;
  // Names and labels are for the team, and may say more than a published page should.
  const { importedFrom, name: _name, labels: _labels, startedBy: _startedBy, ...runInfo } = runListItem(data);
  const definitions = run.tests.map(({ name, definition }) => definition && JSON.stringify([name, definition]));
  const byLimits = groupBy(importedFrom ? [] : run.tests, ({ limits }) => [formatLimits(limits)]);
  return {
    run: runInfo,
    isImported: importedFrom !== null,
    board: leaderboardView(data),
    grid: grid(data, { page: 1, sort: 'suite' }, run.tests.length),
    limits: [...byLimits].map(([text, { length }]) => ({ text, tests: length })).sort((a, b) => b.tests - a.tests),
    testsDigest: definitions.includes(null) ? null : hashOf(definitions.sort().join()).slice(0, 12),
    version: JSON.parse(readFileSync(productPath('package.json'), 'utf8')).version,
    exported: new Date().toISOString(),
    trials: traces ? Array.from(recordsOf(store, run), (record) => trialListItem(record)) : null,
  };
}

function* embeddedViews(data: RunData, traces: boolean): Generator<[string, unknown]> {
  const frontPage = publishedView(data, traces);
  yield ['published', frontPage];
  for (const { trial } of frontPage.trials ?? []) {
    const pageOf = trialPages(data.store, trial, undefined, data.run);
    for (let [number, pages] = [1, 1]; number <= pages; number++) {
      const view = pageOf(number);
      pages = view.conversation.pages;
      // The names of workers and people identify machines, so a published page leaves them out. Nor can it link to other runs.
      const anonymous = {
        worker: null,
        overrides: view.overrides?.map((override) => ({ ...override, by: null })),
        setAside: view.setAside && { ...view.setAside, by: null },
      };
      yield [
        `trials/${trial}${number > 1 ? `?page=${number}` : ''}`,
        { ...view, ...anonymous, history: [], regradeOf: null, regrades: [] },
      ];
    }
  }
}

export function html(store: Store, run: Run, { traces = false }: ExportOptions): Iterable<string> {
  const data = new RunData(store, run.id);
  if (traces && run.trials > MAX.publishedTraces) {
    throw new UserError(
      `--traces: a page holds at most ${MAX.publishedTraces} trials, and the run has ${run.trials}. Use --format atif for the traces.`,
    );
  }
  return dashboardHtml(`${runListItem(data).suites.slice(0, 3).join(', ')}: leaderboard`, embeddedViews(data, traces));
}
