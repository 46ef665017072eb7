import { linesOf, messageOf, type Row, tryJson, UserError } from '@evalfarm/shared';
import { assertTestCountAllowed, type Contents, contentsOf, PIECE_BYTES, rowOf, rowsOf } from './entries.ts';

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

export function readJsonLines(bytes: Buffer, file: string): Contents {
  let count = 0;
  for (const { text } of linesOf(bytes)) if (text.trim()) assertTestCountAllowed(++count, file);
  return { rows: jsonLines(bytes, file) };
}

function* jsonLines(bytes: Buffer, file: string): Generator<Row> {
  for (const { text, number } of linesOf(bytes)) {
    const place = `${file}, line ${number}`;
    if (text.trim()) yield rowOf(parseJson(text, place), place);
  }
}

export function readJson(bytes: Buffer, file: string, pieceBytes = PIECE_BYTES): Contents {
  const cuts = cutList(bytes, file, pieceBytes);
  return cuts.length > 1
    ? { rows: rowsOf(piecesOf(bytes, cuts, file), file) }
    : contentsOf(parseJson(bytes.toString(), file), file);
}

/** The offsets of the bracket that opens the list of cases, and of the commas that begin its later pieces. */
function cutList(bytes: Buffer, file: string, pieceBytes: number): number[] {
  const cuts: number[] = [];
  let [depth, listDepth, count, key] = [0, 0, 1, ''];
  for (let at = 0; at < bytes.length && depth >= listDepth; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      const start = at++;
      while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
      if (!listDepth && depth === 1) key = bytes.toString('utf8', start, at + 1);
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      depth++;
      if (!listDepth && byte === OPEN_LIST && (depth === 1 || (depth === 2 && tryJson(key) === 'cases'))) {
        listDepth = depth;
        cuts.push(at);
      }
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    else if (byte === COMMA && listDepth && depth === listDepth) {
      assertTestCountAllowed(++count, file);
      if (at - (cuts.at(-1) as number) >= pieceBytes) cuts.push(at);
    }
  }
  return cuts;
}

function* piecesOf(bytes: Buffer, cuts: number[], file: string): Generator<unknown[]> {
  for (const [index, cut] of cuts.entries()) {
    const end = cuts[index + 1];
    // The last piece gets all that surrounds the list, so that this is checked too.
    const before = end ? '[' : bytes.toString('utf8', 0, (cuts[0] as number) + 1);
    const text = `${before}${bytes.toString('utf8', cut + 1, end)}${end ? ']' : ''}`;
    const lineAt = (position: number): number =>
      position < before.length
        ? 1 + lineBreaksIn(text.slice(0, position))
        : 1 + lineBreaksIn(bytes.toString('latin1', 0, cut) + text.slice(before.length, position));
    const value = parseJson(text, file, lineAt) as unknown[] | { cases: unknown };
    const list = Array.isArray(value) ? value : value.cases;
    if (!Array.isArray(list)) throw new UserError(`${file} has "cases" twice. Remove one.`);
    if (list.length === 0)
      throw new UserError(`${file}, line ${lineAt(before.length)} is not valid JSON: no case follows the comma`);
    yield list;
  }
}

/** `lineAt` gives the line of the file for a position in `text`, if that is only a piece of the file. */
function parseJson(text: string, place: string, lineAt?: (position: number) => number): unknown {
  try {
    const value = JSON.parse(text);
    // Numbers in "expected" are quoted, or 3.10 and 12345678901234567890 would lose digits.
    const quoted = text.replace(/(?<!\\)("expected"\s*:\s*)(-?\d[\d.e+-]*)/gi, '$1"$2"');
    return quoted.length === text.length ? value : JSON.parse(quoted);
  } catch (error) {
    const message = messageOf(error).replace(/\s+/g, ' ');
    const position = /position (\d+)/.exec(message)?.[1];
    if (lineAt) {
      const line = position ? `line ${lineAt(Number(position))}` : `line ${lineAt(text.indexOf('[') + 1)} or below`;
      throw new UserError(`${place}, ${line} is not valid JSON: ${message.replace(/ at position .*/, '')}`);
    }
    const line = position && text.includes('\n') ? `, line ${1 + lineBreaksIn(text.slice(0, Number(position)))}` : '';
    throw new UserError(`${place}${line} is not valid JSON: ${message}`);
  }
}

function lineBreaksIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
