const MAX_HOPS = 5;

/** Banks send a line again when two statements overlap. */
export function dropDuplicates(lines) {
  const kept = [];
  const duplicates = [];
  for (const line of lines) {
    const original = kept.find(
      (other) =>
        other.amount == line.amount &&
        other.payer === line.payer &&
        other.memo == line.memo &&
        Math.abs(other.day - line.day) <= 1,
    );
    if (original) duplicates.push([line.id, original.id]);
    else kept.push(line);
  }
  return { kept, duplicates };
}

/** Companies get renamed, and then renamed again. */
export function customerOf(payer, aliases) {
  let name = payer.toLowerCase();
  for (let hop = 0; hop < MAX_HOPS; hop++) {
    const alias = aliases.find(({ from }) => from === name);
    if (!alias) break;
    name = alias.to;
  }
  return name;
}

/** Money that came in and was sent back needs no invoice. */
export function pairReversals(work) {
  const pairs = [];
  for (const refund of work.lines.filter((line) => line.amount < 0)) {
    const before = work.lines.slice(0, work.lines.indexOf(refund));
    const paid = before.findLast((line) => line.payer === refund.payer && line.amount === -refund.amount);
    if (!paid) continue;
    pairs.push([paid.id, refund.id]);
    work.lines = work.lines.filter((line) => line !== paid && line !== refund);
  }
  return pairs;
}
