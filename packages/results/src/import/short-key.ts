import { hash } from 'node:crypto';

/** A key for a map that has an entry for each row. Its size does not depend on the names in it. */
export function shortKey(...parts: unknown[]): string {
  return hash('sha256', JSON.stringify(parts), 'buffer').toString('latin1', 0, 16);
}
