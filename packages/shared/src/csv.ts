import { Readable } from 'node:stream';
import { parse } from 'csv-parse';
import { fieldName, linesOf, type Row } from './data-file.ts';
import { UserError } from './errors.ts';
import { messageOf } from './text.ts';
import { KiB } from './units.ts';

const SEPARATORS = [',', ';', '\t', '|'];
const MAX_TITLE_LINES = 50;
const CHUNK_BYTES = 16 * KiB;
const PARSING = { info: true, raw: true, relax_column_count: true, relax_quotes: true, ltrim: true };

interface Header {
  /** Its line's offset and number. */
  start: number;
  number: number;
  delimiter: string;
  known: string[];
}

interface ParsedRecord {
  record: string[];
  raw: string;
  info: { lines: number };
}

/**
 * Parses a CSV file row by row. The header is the first line that has all the `required` columns, and sets the separator.
 * Those and the `optional` columns are found whatever their case and punctuation: COSTUSD and "Cost (USD)" are cost_usd.
 */
export async function* streamTableRows(
  bytes: Buffer,
  file: string,
  required: string[],
  optional: string[] = [],
): AsyncGenerator<Row> {
  const header = findHeader(bytes, file, required, optional);
  const toRow = rowReader(header, file);
  const parser = parse({ ...PARSING, delimiter: header.delimiter });
  try {
    for await (const record of Readable.from(chunksOf(bytes, header)).pipe(parser)) {
      const row = toRow(record);
      if (row) yield row;
    }
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(`${file}: ${messageOf(error)}`);
  }
}

function findHeader(bytes: Buffer, file: string, required: string[], optional: string[]): Header {
  const known = [...required, ...optional];
  let first = '';
  for (const { text, start, number } of linesOf(bytes)) {
    if (number > MAX_TITLE_LINES) break;
    for (const delimiter of SEPARATORS) {
      const columns = text.split(delimiter).map((cell) => columnName(cell.replaceAll('"', ''), known));
      if (required.every((column) => columns.includes(column))) return { start, number, delimiter, known };
    }
    if (!first.trim()) first = text;
  }
  throw new UserError(
    `${file} has no header with the columns ${required.join(' and ')}. Its first line is ${JSON.stringify(first.slice(0, 100))}.`,
  );
}

function columnName(written: string, known: string[]): string {
  const letters = (name: string): string => name.toLowerCase().replace(/[\s_.()[\]-]/g, '');
  return known.find((name) => letters(name) === letters(written)) ?? fieldName(written);
}

function* chunksOf(bytes: Buffer, { start, number }: Header): Generator<Buffer> {
  // Lines above the header are blanked rather than dropped, so that line numbers in errors stay right.
  yield Buffer.alloc(number - 1, '\n');
  for (let at = start; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
}

/** Returns a function to call with each record in turn. It gives nothing for an empty record, or for the header. */
function rowReader({ number, delimiter, known }: Header, file: string): (parsed: ParsedRecord) => Row | undefined {
  let columns: string[] | undefined;
  let headerNames: string[] = [];
  return ({ record, info, raw }) => {
    const cells = record.map((cell) => cell.trim());
    if (!cells.some(Boolean)) return undefined;
    if (!columns) {
      const names = cells.map((cell) => columnName(cell, known));
      const duplicate = known.find((column) => names.indexOf(column) !== names.lastIndexOf(column));
      if (duplicate)
        throw new UserError(`${file}, line ${number}: there are two columns named ${duplicate}. Remove one.`);
      [columns, headerNames] = [names, cells.map(fieldName)];
    }
    if (cells.length === headerNames.length && cells.every((cell, index) => fieldName(cell) === headerNames[index]))
      return undefined;

    const place = `${file}, line ${info.lines}`;
    // The parser tolerates stray quotes, but an unclosed one at the start of a cell would swallow the next rows.
    const hasUnclosedQuote = (cell: string): boolean =>
      cell.startsWith('"') &&
      cell.includes('\n') &&
      cell.includes(delimiter) &&
      !raw.includes(cell.replaceAll('"', '""'));
    if (cells.some(hasUnclosedQuote)) {
      throw new UserError(`${place}: a cell above opens with a quote that is never closed. Close it, or remove it.`);
    }
    if (cells.slice(columns.findLastIndex(Boolean) + 1).some(Boolean)) {
      throw new UserError(
        `${place} has more cells than the header. Put a cell that holds ${JSON.stringify(delimiter)} in double quotes.`,
      );
    }
    return { place, fields: Object.fromEntries(columns.map((column, index) => [column, cells[index] || undefined])) };
  };
}
