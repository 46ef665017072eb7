const LABELS = String.raw`[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`;
const VERSION = new RegExp(String.raw`^(\d+\.\d+\.\d+)(?:-(${LABELS}))?(?:\+${LABELS})?$`);

function parse(version) {
  const match = typeof version === 'string' && VERSION.exec(version);
  if (!match) throw new TypeError(`not a version: ${version}`);
  return { numbers: match[1].split('.'), labels: match[2]?.split('.') ?? [] };
}

function compareLabels(a, b) {
  const [aIsNumber, bIsNumber] = [a, b].map((label) => /^\d+$/.test(label));
  if (aIsNumber && bIsNumber) return Number(BigInt(a) - BigInt(b));
  if (aIsNumber || bIsNumber) return aIsNumber ? -1 : 1;
  return a < b ? -1 : Number(a > b);
}

function compareLists(a, b) {
  for (let index = 0; index < Math.min(a.length, b.length); index++) {
    const order = compareLabels(a[index], b[index]);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

export function compareVersions(first, second) {
  const [a, b] = [parse(first), parse(second)];
  const order = compareLists(a.numbers, b.numbers);
  if (order !== 0) return order;
  if (a.labels.length === 0 || b.labels.length === 0) return b.labels.length - a.labels.length;
  return compareLists(a.labels, b.labels);
}
