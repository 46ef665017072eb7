import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { formatBytes, MAX, messageOf, UserError } from '@evalfarm/shared';

/** One entry of a list of cases or problems. */
export interface Row {
  place: string;
  fields: Record<string, unknown>;
}

/** The name of a file without its endings, as the name of a suite. */
export function stemOf(file: string): string {
  return basename(file).replace(/(\.eval)?\.\w+?(\.gz)?$/i, '');
}

export function readText(file: string): string {
  const limit = `${file} is over ${formatBytes(MAX.suiteFileBytes)}. Split it.`;
  if (statSync(file).size > MAX.suiteFileBytes) throw new UserError(limit);
  try {
    const bytes = /\.gz$/i.test(file)
      ? gunzipSync(readFileSync(file), { maxOutputLength: MAX.suiteFileBytes })
      : readFileSync(file);
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (error) {
    if (error instanceof RangeError) throw new UserError(limit);
    throw new UserError(
      error instanceof TypeError ? `${file} is not UTF-8 text. Save it as UTF-8.` : `${file}: ${messageOf(error)}`,
    );
  }
}

export function parseJson(text: string, place: string): unknown {
  try {
    JSON.parse(text);
    // As a number, an expected 3.10 or 12345678901234567890 would lose digits.
    return JSON.parse(text.replace(/(?<!\\)("expected"\s*:\s*)(-?\d[\d.e+-]*)/gi, '$1"$2"'));
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position && text.includes('\n') ? `, line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new UserError(`${place}${line} is not valid JSON: ${messageOf(error).replace(/\s+/g, ' ')}`);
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

export function rowOf(value: unknown, place: string): Row {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new UserError(
      `${place}: expected an object with "question" and "expected" (got ${JSON.stringify(value)?.slice(0, 80)})`,
    );
  }
  return { place, fields: Object.fromEntries(Object.entries(value).map(([key, field]) => [fieldName(key), field])) };
}

export function jsonLines(text: string, file: string): Row[] {
  return text.split('\n').flatMap((line, index) => {
    const place = `${file}, line ${index + 1}`;
    return line.trim() ? rowOf(parseJson(line, place), place) : [];
  });
}
