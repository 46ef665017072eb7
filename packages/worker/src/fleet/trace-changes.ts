import { clip, KiB, LIVE_TRACE_LISTS, type LiveTrace, type TraceChanges } from '@evalfarm/shared';

/** A piece ends with the item that takes it over this size, so that it never holds up the worker's other commands. */
const PIECE_BYTES = 64 * KiB;
const MAX_ITEM_BYTES = 128 * KiB;
/** An item is cut to the first of these that makes it fit. The last always does, and leaves room for a turn's own fields. */
const CUTS = [
  { chars: 20_000, entries: 1000, depth: Number.POSITIVE_INFINITY },
  { chars: 1000, entries: 50, depth: 5 },
  { chars: 100, entries: 20, depth: 3 },
];
const CUT = '[… cut …]';

/** What takes `sent` towards `now`, in one piece. Undefined if they are the same. */
export function changesBetween(
  sent: LiveTrace,
  now: LiveTrace,
): { changes: TraceChanges; next: LiveTrace } | undefined {
  const changes: Record<string, { from: number; items: unknown[] }> = {};
  const next: Record<string, object[]> = { ...sent };
  let bytes = 0;
  for (const name of LIVE_TRACE_LISTS) {
    const [before, after]: [object[], object[]] = [sent[name], now[name]];
    let from = 0;
    while (from < before.length && hasSameFields(before[from], after[from])) from++;
    if (bytes >= PIECE_BYTES || (from === before.length && from === after.length)) continue;
    const [items, copies]: [unknown[], object[]] = [[], []];
    for (const item of after.slice(from)) {
      const shortened = shorten(item);
      items.push(shortened.item);
      // A copy, since a turn that is continued and a prompt that is graded change in place.
      copies.push({ ...item });
      bytes += shortened.bytes;
      if (bytes >= PIECE_BYTES) break;
    }
    changes[name] = { from, items };
    next[name] = [...before.slice(0, from), ...copies];
  }
  return Object.keys(changes).length > 0 ? { changes, next: next as LiveTrace } : undefined;
}

function hasSameFields(one: object = {}, other: object = {}): boolean {
  return Object.keys({ ...one, ...other }).every((key) => Reflect.get(one, key) === Reflect.get(other, key));
}

function shorten(whole: object): { item: unknown; bytes: number } {
  let shortened = { item: undefined as unknown, bytes: 0 };
  for (const limits of CUTS) {
    const item = cut(whole, limits);
    shortened = { item, bytes: Buffer.byteLength(JSON.stringify(item)) };
    if (shortened.bytes <= MAX_ITEM_BYTES) break;
  }
  return shortened;
}

function cut(value: unknown, { chars, entries, depth }: (typeof CUTS)[number]): unknown {
  if (typeof value === 'string') return clip(value, chars);
  if (typeof value !== 'object' || value === null) return value;
  if (depth === 0) return CUT;
  const inner = (one: unknown): unknown => cut(one, { chars, entries, depth: depth - 1 });
  if (Array.isArray(value)) return value.slice(0, entries).map(inner);
  const fields = Object.entries(value).slice(0, entries);
  return Object.fromEntries(fields.map(([key, one]) => [clip(key, chars), inner(one)]));
}
