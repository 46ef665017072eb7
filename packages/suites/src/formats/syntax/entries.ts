import { fieldName, KiB, MAX, type Row, UserError } from '@evalfarm/shared';

/** A long list is parsed in pieces of about this size, since a parser needs many times the memory of its text. */
export const PIECE_BYTES = 64 * KiB;

/** What a data file holds: a suite in evalfarm's own fields, or a test in each row. */
export type Contents = { suite: Record<string, unknown> } | { rows: Iterable<Row> | AsyncIterable<Row> };

/** The contents of a file that was parsed whole. */
export function contentsOf(value: unknown, file: string): Contents {
  if (typeof value !== 'object' || value === null)
    throw new UserError(`${file} holds neither a suite with "tests" nor a list of cases.`);
  const list = 'cases' in value ? value.cases : value;
  if (Array.isArray(list)) return { rows: rowsOf([list], file) };
  if ('suites' in value)
    throw new UserError(`${file} has "suites", so it is a sweep file and not a suite. Run it with "evalfarm run -f".`);
  return { suite: { ...value } };
}

/** Numbers the entries of a list that comes in pieces. */
export function* rowsOf(pieces: Iterable<unknown[]>, file: string): Generator<Row> {
  let number = 0;
  for (const piece of pieces) for (const entry of piece) yield rowOf(entry, `${file}, case ${++number}`);
}

export function rowOf(value: unknown, place: string): Row {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new UserError(
      `${place}: expected an object with "question" and "expected" (got ${JSON.stringify(value)?.slice(0, 80)})`,
    );
  }
  return { place, fields: Object.fromEntries(Object.entries(value).map(([key, field]) => [fieldName(key), field])) };
}

export function assertTestCountAllowed(count: number, place: string): void {
  if (count > MAX.trialsPerRun)
    throw new UserError(
      `${place} holds more than ${MAX.trialsPerRun} tests, and a run holds at most that many trials. Split it.`,
    );
}
