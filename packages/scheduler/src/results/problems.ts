import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { trialsOf } from '../store/trials.ts';

/** Something that went wrong in one or more trials of a target. The reason is that of the first. */
export interface Problem {
  /** A failed check, an early end of the agent's, or an error. */
  kind: 'check' | 'ended' | 'error';
  /** Errors are counted across tests, since their causes seldom belong to one. */
  test: string | null;
  name: string;
  reason: string | null;
  count: number;
  trial: string;
}

/** For each of the run's targets, by position. */
export function problemsOf(store: Store, run: Run): Problem[][] {
  const byTarget = run.targets.map(() => new Map<string, Problem>());
  for (const { id, result, test: position, target } of trialsOf(store, run.id, 'unpassed')) {
    const add = (kind: Problem['kind'], test: string | null, name: string, reason: string | null): void => {
      const key = JSON.stringify([kind, test, name, kind === 'error' ? reason?.slice(0, 60) : '']);
      const problem = byTarget[target]?.get(key) ?? { kind, test, name, reason, count: 0, trial: id };
      byTarget[target]?.set(key, { ...problem, count: problem.count + 1 });
    };
    if (!result || result.outcome.status === 'cut-off') continue;
    const { outcome, notes } = result;
    if (outcome.status === 'error') {
      add('error', null, outcome.kind, outcome.message);
      continue;
    }
    const test = run.tests[position]?.name ?? '';
    if (outcome.ended !== 'end_turn' || notes.length > 0) add('ended', test, outcome.ended, notes.join('; ') || null);
    for (const { name, score, reason } of outcome.checks) if (score < 1) add('check', test, name, reason);
  }
  return byTarget.map((problems) => [...problems.values()]);
}
