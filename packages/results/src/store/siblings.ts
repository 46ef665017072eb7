import type { Store } from './store.ts';
import type { TrialRow } from './trials.ts';

/**
 * The run's other trials of the same test, those most worth reading beside this one first: with a score, with the other
 * verdict, and of the same target.
 */
export function siblingsOf(store: Store, { id }: Pick<TrialRow, 'id'>, limit: number): string[] {
  return store
    .sql<string>(
      `SELECT t.id FROM trials own CROSS JOIN trials t ON t.run = own.run AND t.test = own.test AND t.id != own.id
       WHERE own.id = ? ORDER BY t.status != 'scored', t.passed IS own.passed, t.target != own.target, t.number LIMIT ?`,
    )
    .pluck()
    .all(id, limit);
}
