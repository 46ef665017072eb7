import { groupBy } from '@evalfarm/shared';
import { targetId } from '../analysis/target-scores.ts';
import { mean, scoreInterval, sum } from '../statistics/scores.ts';
import { cellScore, cellsOf } from '../store/cells.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import type { BreakdownRow } from './breakdown.ts';

/**
 * A row for each agent over its models, or for each model over its agents. Each of a row's targets weighs the same, so
 * it counts only the tests that all of them have a score on.
 */
export function byTargetPart(store: Store, run: Run, part: 'agent' | 'model'): BreakdownRow[] {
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
