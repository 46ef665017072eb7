import { areaBetween, COLUMNS, columnNumber, isOnSheet, ROWS } from './address.js';

const PREFIX = String.raw`(?:([A-Za-z_]\w*)!|'((?:[^']|'')+)'!)?`;
const COLUMN = String.raw`\$?[A-Za-z]+`;
const ROW = String.raw`\$?\d+`;
const CELL = COLUMN + ROW;
const REFERENCE = new RegExp(
  String.raw`${PREFIX}(${CELL}(?::${CELL})?|${COLUMN}:${COLUMN}|${ROW}:${ROW})(?![\w.]|\s*\()`,
  'y',
);

const OTHERS = [
  ['space', /\s+/y],
  ['number', /\d+(?:\.\d+)?(?:e[-+]?\d+)?/iy],
  ['text', /"(?:[^"]|"")*"/y],
  ['word', /[A-Za-z_][\w.]*/y],
  ['sign', /<=|>=|<>|[-+*/&=<>(),]/y],
];

function matchAt(pattern, source, at) {
  pattern.lastIndex = at;
  return pattern.exec(source);
}

function corner(text, row, column) {
  const [, letters, digits] = /^([A-Za-z]*)(\d*)$/.exec(text.replaceAll('$', ''));
  return { row: digits ? Number(digits) : row, column: letters ? columnNumber(letters) : column };
}

/** What lies off the sheet, such as VAT20, is not a reference, and may be a defined name. */
function referenceAt(source, at) {
  const [text, bare, quoted, body] = matchAt(REFERENCE, source, at) ?? [];
  if (!text) return undefined;
  const ends = body.split(':');
  const corners = [corner(ends[0], 1, 1), corner(ends.at(-1), ROWS, COLUMNS)];
  if (!corners.every(({ row, column }) => isOnSheet(row, column))) return undefined;
  const sheet = bare ?? quoted?.replaceAll("''", "'");
  return { type: 'reference', text, sheet, area: areaBetween(...corners), isRange: ends.length > 1 };
}

function otherAt(source, at) {
  for (const [type, pattern] of OTHERS) {
    const [text] = matchAt(pattern, source, at) ?? [];
    if (text) return { type, text };
  }
  throw new SyntaxError(`unexpected ${source[at]}`);
}

export function tokenize(source) {
  const tokens = [];
  for (let at = 0; at < source.length; ) {
    const token = referenceAt(source, at) ?? otherAt(source, at);
    at += token.text.length;
    if (token.type !== 'space') tokens.push(token);
  }
  return tokens;
}
