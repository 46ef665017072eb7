import { groupBy, unknownName } from '@evalfarm/shared';
import { targetId } from '../analysis/target-scores.ts';
import { type Interval, mean, scoreInterval, sum } from '../statistics/scores.ts';
import { cellScore, cellsOf } from '../store/cells.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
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
  if (by === 'agent' || by === 'model') return byAgentOrModel(store, run, by);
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

/**
 * A row for each agent over its models, or for each model over its agents. Each of a row's targets weighs the same, so
 * it counts only the tests that all of them have a score on.
 */
function byAgentOrModel(store: Store, run: Run, part: 'agent' | 'model'): BreakdownRow[] {
  const cellsByTarget = groupBy(cellsOf(store, run.id), ({ target }) => [target]);
  const groups = groupBy(run.targets.entries(), ([, target]) =>
    target[part] === null ? [] : [target[part] as string],
  );
  const rows = [...groups].map(([name, entries]): BreakdownRow => {
    const scored = entries.flatMap(([position]) => cellsByTarget.get(position) ?? []).filter((cell) => cell.scored > 0);
    const tests = [...groupBy(scored, ({ test }) => [test]).values()].filter(({ length }) => length === entries.length);
    const scores = tests.map((cells) => mean(cells.map((cell) => cellScore(cell) as number)) as number);
    const passed = sum(tests.flat().map((cell) => cell.passed));
    const namesOf = (field: typeof part): string =>
      [...new Set(entries.flatMap(([, one]) => one[field] ?? []))].join(', ');
    return {
      agent: namesOf('agent'),
      model: namesOf('model') || null,
      name,
      score: mean(scores),
      interval: scoreInterval(scores),
      passed,
      failed: sum(tests.flat().map((cell) => cell.scored)) - passed,
      targets: entries.map(([, target]) => targetId(target)),
      tests: tests.length,
    };
  });
  return rows.sort((a, b) => (b.score ?? -1) - (a.score ?? -1));
}
