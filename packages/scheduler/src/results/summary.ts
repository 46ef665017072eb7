import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type Cell, cellsOf } from '../store/trials.ts';
import { mean, passAtK, passHatK, scoreInterval, sum } from './statistics.ts';

export interface Tally {
  total: number;
  passed: number;
  failed: number;
  errors: number;
  cancelled: number;
  pending: number;
  /** Over scored trials. */
  passRate: number | null;
  /** The mean of each test's mean. */
  score: number | null;
  interval: [number, number] | null;
  /** The score if each error counted as 0. */
  scoreWithErrorsAsZero: number | null;
  /** Null when a call had no known price. */
  costUsd: number | null;
}

export interface TargetSummary extends Tally {
  agent: string;
  model: string | null;
  /** The mock provider answered, so the figures say nothing about a model. */
  scripted: boolean;
  /** One of the tests' own solutions, or `nop`. */
  baseline: boolean;
  passAtK: Record<string, number | null>;
  passHatK: Record<string, number | null>;
  tags: Record<string, Tally>;
}

export interface RunSummary extends Tally {
  run: string;
  targets: TargetSummary[];
}

const DEFAULT_KS = [1, 2, 3, 4, 5, 10];

export function summarize(store: Store, run: Run, ks?: number[]): RunSummary {
  const cells = cellsOf(store, run.id);
  const wanted = ks ?? [...DEFAULT_KS.filter((k) => k < run.repeats), run.repeats];
  const byTarget = groupBy(cells, ({ target }) => [target]);
  const targets = run.targets.map(({ agent, model, scripted, spec }, position): TargetSummary => {
    const own = byTarget.get(position) ?? [];
    const byK = (chance: typeof passAtK): Record<string, number | null> =>
      Object.fromEntries(
        wanted.map((k) => [
          k,
          mean(own.filter(({ scored }) => scored >= k).map((cell) => chance(cell.scored, cell.passed, k))),
        ]),
      );
    const byTag = groupBy(own, ({ test }) => run.tests[test]?.tags ?? []);
    return {
      agent,
      model,
      scripted,
      baseline: spec.kind === 'solution' || spec.kind === 'nop',
      ...tally(own),
      passAtK: byK(passAtK),
      passHatK: byK(passHatK),
      tags: Object.fromEntries([...byTag].map(([tag, tagged]) => [tag, tally(tagged)])),
    };
  });
  return { run: run.id, ...tally(cells), targets };
}

function groupBy<Key>(cells: Cell[], keysOf: (cell: Cell) => Key[]): Map<Key, Cell[]> {
  const groups = new Map<Key, Cell[]>();
  for (const cell of cells) {
    for (const key of new Set(keysOf(cell))) {
      const group = groups.get(key) ?? [];
      groups.set(key, group);
      group.push(cell);
    }
  }
  return groups;
}

function tally(cells: Cell[]): Tally {
  const total = (field: Exclude<keyof Cell, 'costUsd'>, among = cells): number => sum(among.map((cell) => cell[field]));
  const tests = [...groupBy(cells, ({ test }) => [test]).values()];
  const testMeans = (countOf: (own: Cell[]) => number): number[] =>
    tests.filter((own) => countOf(own) > 0).map((own) => total('scoreSum', own) / countOf(own));
  const scores = testMeans((own) => total('scored', own));
  const [scored, passed] = [total('scored'), total('passed')];
  return {
    total: total('total'),
    passed,
    failed: scored - passed,
    errors: total('errors'),
    cancelled: total('cancelled'),
    pending: total('pending'),
    passRate: scored > 0 ? passed / scored : null,
    score: mean(scores),
    interval: scoreInterval(scores),
    scoreWithErrorsAsZero: mean(testMeans((own) => total('scored', own) + total('errors', own))),
    costUsd: cells.some(({ costUsd }) => costUsd === null) ? null : sum(cells.map(({ costUsd }) => costUsd ?? 0)),
  };
}
