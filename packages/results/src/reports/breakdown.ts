import { groupBy, unknownName } from '@evalfarm/shared';
import type { Interval } from '../statistics/scores.ts';
import { cellsOf } from '../store/cells.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { byTargetPart } from './by-target-part.ts';
import { tally } from './tally.ts';
import { recordsOf } from './trial-record.ts';

/** One target's results on one suite, tag, test or check; or those of all the targets with one agent or model. */
export interface BreakdownRow {
  agent: string;
  model: string | null;
  /** Set in a breakdown by check: the test that the check belongs to. */
  test?: string;
  name: string;
  score: number | null;
  /** The interval is computed across tests, so it is null for a single test or check. */
  interval: Interval | null;
  passed: number;
  failed: number;
  /** Set in a breakdown by agent or model: the row's targets, and how many tests all of them have a score on. */
  targets?: string[];
  tests?: number;
}

const GROUPS = new Map<string, (test: Run['tests'][number]) => string[]>([
  ['suite', ({ suite }) => [suite]],
  ['tag', ({ tags }) => tags],
  ['test', ({ name }) => [name]],
]);

export function breakdown(store: Store, run: Run, by: string): BreakdownRow[] {
  if (by === 'check') return byCheck(store, run);
  if (by === 'agent' || by === 'model') return byTargetPart(store, run, by);
  const groupsOf = GROUPS.get(by);
  if (!groupsOf) throw unknownName('breakdown', by, [...GROUPS.keys(), 'check', 'agent', 'model']);
  const groups = groupBy(cellsOf(store, run.id), ({ test }) =>
    run.setAside?.[test] ? [] : groupsOf(run.tests[test] as Run['tests'][number]),
  );
  return [...groups].flatMap(([name, cells]) =>
    [...groupBy(cells, ({ target }) => [target])].map(([target, targetCells]) => {
      const { agent, model } = run.targets[target] as Run['targets'][number];
      const { score, interval, passed, failed } = tally(targetCells);
      return { agent, model, name, score, interval: by === 'test' ? null : interval, passed, failed };
    }),
  );
}

function byCheck(store: Store, run: Run): BreakdownRow[] {
  const rows = new Map<string, BreakdownRow & { score: number }>();
  for (const { agent, model, test, checks, setAside } of recordsOf(store, run)) {
    for (const { name, score } of setAside ? [] : checks) {
      const key = JSON.stringify([test, name, agent, model]);
      const row = rows.get(key) ?? { agent, model, test, name, score: 0, interval: null, passed: 0, failed: 0 };
      row[score === 1 ? 'passed' : 'failed']++;
      row.score += (score - row.score) / (row.passed + row.failed);
      rows.set(key, row);
    }
  }
  return [...groupBy(rows.values(), ({ test, name }) => [`${test}\0${name}`]).values()].flat();
}
