import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { formatBytes } from './display.ts';
import { UserError } from './errors.ts';
import { MAX } from './limits.ts';
import { messageOf } from './text.ts';

/** One entry of a list of cases or problems. `place` is its file and position, for error messages. */
export interface Row {
  place: string;
  fields: Record<string, unknown>;
}

const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const [CR, LF] = [13, 10];

export function readText(file: string): string {
  return readTextBytes(file).toString();
}

/**
 * A text file as UTF-8, unpacked, with Unix line endings and no byte order mark. A large file should be decoded from
 * this piece by piece, since one string of it takes up to twice the memory, and its substrings keep it alive.
 */
export function readTextBytes(file: string): Buffer {
  const bytes = readUnpacked(file);
  if (!isUtf8(bytes)) throw new UserError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return withUnixLineEndings(bytes.subarray(BYTE_ORDER_MARK.equals(bytes.subarray(0, 3)) ? 3 : 0));
}

function readUnpacked(file: string): Buffer {
  const limit = `${file} is over ${formatBytes(MAX.suiteFileBytes)}. Split it.`;
  if (statSync(file).size > MAX.suiteFileBytes) throw new UserError(limit);
  try {
    const bytes = readFileSync(file);
    return /\.gz$/i.test(file) ? gunzipSync(bytes, { maxOutputLength: MAX.suiteFileBytes }) : bytes;
  } catch (error) {
    throw new UserError(error instanceof RangeError ? limit : `${file}: ${messageOf(error)}`);
  }
}

/** Overwrites `bytes`. */
function withUnixLineEndings(bytes: Buffer): Buffer {
  let length = bytes.indexOf(CR);
  if (length < 0) return bytes;
  for (let at = length; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === CR && bytes[at + 1] === LF) at++;
    bytes[length++] = byte === CR ? LF : byte;
  }
  return bytes.subarray(0, length);
}

/** Each line of a text without its line break, with its offset and its number. */
export function* linesOf(bytes: Buffer): Generator<{ text: string; start: number; number: number }> {
  for (let start = 0, number = 1; start < bytes.length; number++) {
    const lineBreak = bytes[start] === LF ? start : bytes.indexOf(LF, start);
    const end = lineBreak < 0 ? bytes.length : lineBreak;
    yield { text: bytes.toString('utf8', start, end), start, number };
    start = end + 1;
  }
}

/** "Max Turns", "max-turns" and "maxTurns" are all max_turns. */
export function fieldName(written: string): string {
  return written
    .trim()
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
}
