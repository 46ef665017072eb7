export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

/** Compares by code unit, so that the order is the same on every machine. */
export function ascending(valueOf) {
  return (a, b) => {
    const [left, right] = [valueOf(a), valueOf(b)];
    if (left === right) return 0;
    return left < right ? -1 : 1;
  };
}

export function descending(valueOf) {
  const compare = ascending(valueOf);
  return (a, b) => compare(b, a);
}

/** [value, count] pairs, the most frequent first. */
export function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(ascending(([value]) => value)).sort(descending(([, count]) => count));
}

export function pageOf(items, page, size) {
  return {
    total: items.length,
    page,
    pages: Math.max(1, Math.ceil(items.length / size)),
    items: items.slice((page - 1) * size, page * size),
  };
}
