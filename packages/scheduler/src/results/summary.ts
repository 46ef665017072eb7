import type { Usage } from '@evalfarm/shared';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type Cell, cellsOf } from '../store/trials.ts';
import { versionOf } from '../targets/agents.ts';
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
  scoredTests: number;
  /** The mean of each test's mean. */
  score: number | null;
  interval: [number, number] | null;
  /** The score if each error counted as 0. */
  scoreWithErrorsAsZero: number | null;
  /** Null when a call had no known price. */
  costUsd: number | null;
  usage: Usage;
}

export interface TargetSummary extends Tally {
  agent: string;
  agentVersion: string | null;
  model: string | null;
  /** The mock provider answered, so the figures say nothing about a model. */
  scripted: boolean;
  /** One of the tests' own solutions, or `nop`. */
  baseline: boolean;
  /** Over the tests that every ranked target has a score on. A target with no score at all is not ranked. */
  shared: { rank: number; score: number; interval: [number, number] | null } | null;
  passAtK: Record<string, number | null>;
  passHatK: Record<string, number | null>;
  tags: Record<string, Tally>;
}

export interface RunSummary extends Tally {
  run: string;
  budgetUsd: number | null;
  sharedTests: number;
  targets: TargetSummary[];
}

/** Sums of the same scores in another order may differ in their last bits. */
const TIE = 1e-9;
const DEFAULT_KS = [1, 2, 3, 4, 5, 10];

export function summarize(store: Store, run: Run, ks?: number[]): RunSummary {
  const cells = cellsOf(store, run.id);
  const wanted = ks ?? [...DEFAULT_KS.filter((k) => k < run.repeats), run.repeats];
  const byTarget = groupBy(cells, ({ target }) => [target]);
  const { sharedTests, standings } = rank(cells);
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
      agentVersion: versionOf(spec),
      model,
      scripted,
      baseline: spec.kind === 'solution' || spec.kind === 'nop',
      ...tally(own),
      shared: standings.get(position) ?? null,
      passAtK: byK(passAtK),
      passHatK: byK(passHatK),
      tags: Object.fromEntries([...byTag].map(([tag, tagged]) => [tag, tally(tagged)])),
    };
  });
  return { run: run.id, ...tally(cells), budgetUsd: run.budgetUsd, sharedTests, targets };
}

/** Scores from different tests cannot be compared, as after errors or a run that was cut short. */
function rank(cells: Cell[]): { sharedTests: number; standings: Map<number, TargetSummary['shared']> } {
  const scored = cells.filter((cell) => cell.scored > 0);
  const rankedCount = new Set(scored.map(({ target }) => target)).size;
  const shared = [...groupBy(scored, ({ test }) => [test]).values()].filter((own) => own.length === rankedCount);
  const tallies = [...groupBy(shared.flat(), ({ target }) => [target])].map(([target, own]) => ({
    target,
    ...tally(own),
  }));
  const standings = tallies.map(({ target, score, interval }) => {
    const better = tallies.filter((other) => Number(other.score) > Number(score) + TIE);
    return [target, { rank: better.length + 1, score: Number(score), interval }] as const;
  });
  return { sharedTests: shared.length, standings: new Map(standings) };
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
    scoredTests: scores.length,
    score: mean(scores),
    interval: scoreInterval(scores),
    scoreWithErrorsAsZero: mean(testMeans((own) => total('scored', own) + total('errors', own))),
    costUsd: cells.some(({ costUsd }) => costUsd === null) ? null : sum(cells.map(({ costUsd }) => costUsd ?? 0)),
    usage: {
      inputTokens: total('inputTokens'),
      outputTokens: total('outputTokens'),
      cacheReadTokens: total('cacheReadTokens'),
      cacheWriteTokens: total('cacheWriteTokens'),
      estimated: total('estimated') > 0,
    },
  };
}
