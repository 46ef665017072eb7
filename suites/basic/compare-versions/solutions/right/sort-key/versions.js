// Turns each version into a string whose plain order is the order of versions.
function cut(text, mark) {
  const at = text.indexOf(mark);
  return at < 0 ? [text, []] : [text.slice(0, at), text.slice(at + 1).split('.')];
}

const isNumber = (label) => /^[0-9]+$/.test(label);
const numberKey = (digits) => String(digits.length).padStart(10, '0') + digits;
const labelKey = (label) => (isNumber(label) ? `0${numberKey(label.replace(/^0+/, ''))}` : `1${label}`);

function keyOf(version) {
  if (typeof version !== 'string') throw new TypeError('Not a string');
  const [ranked, build] = cut(version, '+');
  const [core, prerelease] = cut(ranked, '-');
  const numbers = core.split('.');
  const labelsAreGood = [...prerelease, ...build].every((label) => /^[a-z0-9-]+$/i.test(label));
  if (numbers.length !== 3 || !numbers.every(isNumber) || !labelsAreGood) throw new TypeError('Invalid version');
  return [...numbers, ...prerelease].map(labelKey).join(' ') + (prerelease.length > 0 ? '' : ' 2');
}

export const compareVersions = (a, b) => (keyOf(a) > keyOf(b)) - (keyOf(a) < keyOf(b));
