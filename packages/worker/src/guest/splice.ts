import type { Duplex } from 'node:stream';

/** Joins two connections. An end passes through as an end, and a break as a break. */
export function splice(a: Duplex, b: Duplex): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.pipe(to);
    from.on('error', (error) => to.destroy(error));
    from.on('close', () => to.end(() => to.destroy()));
  }
}
