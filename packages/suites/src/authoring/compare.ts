import { tryJson } from '@evalfarm/shared/text';
import { fractionsAsDecimals, plainNotation } from './notation.ts';
import type { ExecResult } from './types.ts';

/** A verdict that says why it failed. */
export interface Comparison {
  score: 0 | 1;
  reason?: string;
}

/** Text, or a command's result: its stdout is compared, and its stderr explains a failure. */
export type Printed = string | (Pick<ExecResult, 'stdout' | 'stderr' | 'exitCode'> & { timedOut?: boolean });

export function verdict(passed: boolean, reason: string): Comparison {
  return passed ? { score: 1 } : { score: 0, reason };
}

/** Passes when all do, and gives the first failure's reason. */
export function allOf(...comparisons: Comparison[]): Comparison {
  return comparisons.find(({ score }) => score === 0) ?? { score: 1 };
}

export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > 200 ? `${text.slice(0, 200).toWellFormed()}…` : text;
}

function compare(printed: Printed, difference: (text: string) => string | undefined): Comparison {
  const reason = difference(typeof printed === 'string' ? printed : printed.stdout);
  if (reason === undefined) return { score: 1 };
  if (typeof printed === 'string' || printed.exitCode === 0) return { score: 0, reason };
  return { score: 0, reason: `${reason} (${howItEnded(printed)})` };
}

export function howItEnded({ stderr, exitCode, timedOut }: Exclude<Printed, string>): string {
  if (timedOut) return 'timed out';
  const lines = stderr.trim().split('\n');
  const cause = lines.findLast((line) => /^\S*(Error|Exception)\b/.test(line)) ?? lines.at(-1);
  return cause ? `exit ${exitCode}: ${cause.slice(0, 200)}` : `exit ${exitCode}`;
}

/** The command exited with 0. */
export function succeeded(result: Exclude<Printed, string>): Comparison {
  return verdict(result.exitCode === 0, howItEnded({ ...result, stderr: result.stderr || result.stdout }));
}

/** Matches a number in full: "3780" does not contain 378, "utf8" has no 8, and a date's dashes are not minus signs. */
const NUMBER = /(?<![\w.])[-−]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:e[-+]?\d+)?/gi;

export function numbersIn(text: string): number[] {
  const plain = fractionsAsDecimals(plainNotation(text));
  return (plain.match(NUMBER) ?? []).map((found) => Number(found.replaceAll(',', '').replace('−', '-')));
}

function within(actual: number, expected: number, tolerance: number): boolean {
  // The slack keeps a value that is exactly at the tolerance from failing on binary rounding.
  const slack = Number.isInteger(actual) && Number.isInteger(expected) ? 0 : 1e-12 * Math.max(1, Math.abs(expected));
  return Math.abs(actual - expected) <= tolerance + slack;
}

/** The text holds one number, perhaps repeated, and it is within `tolerance` of `expected`. */
export function sameNumber(actual: Printed | number, expected: number, tolerance = 0): Comparison {
  return numbersMeet(typeof actual === 'number' ? String(actual) : actual, numbersIn, expected, tolerance);
}

export function numbersMeet(
  actual: Printed,
  read: (text: string) => number[],
  expected: number,
  tolerance: number,
): Comparison {
  return compare(actual, (text) => {
    const found = read(text);
    if (found.length > 0 && found.every((number) => within(number, expected, tolerance))) return undefined;
    return `expected ${expected}${tolerance ? ` ± ${tolerance}` : ''}, got ${quote(text.trim())}`;
  });
}

function lineDifference(got: string[], wanted: string[]): string | undefined {
  const at = (got.length > wanted.length ? got : wanted).findIndex((_, index) => got[index] !== wanted[index]);
  return at < 0 ? undefined : `line ${at + 1}: expected ${quote(wanted[at])}, got ${quote(got[at])}`;
}

export interface LineOptions {
  anyOrder?: boolean;
  ignoreCase?: boolean;
}

/** The same lines, apart from blank ones, line endings and the amount of space. */
export function sameLines(actual: Printed, expected: string | string[], options: LineOptions = {}): Comparison {
  const linesOf = (text: string): string[] => {
    const lines = (options.ignoreCase ? text.toLowerCase() : text)
      .split('\n')
      .map((line) => line.trim().replace(/\s+/g, ' '))
      .filter(Boolean);
    return options.anyOrder ? lines.sort() : lines;
  };
  return compare(actual, (text) => lineDifference(linesOf(text), linesOf([expected].flat().join('\n'))));
}

/** The same text, for when spacing matters. Ignores only line endings and trailing space (with `trim`, leading too). */
export function sameText(
  actual: Printed,
  expected: string,
  options: { ignoreCase?: boolean; trim?: boolean } = {},
): Comparison {
  const linesOf = (text: string): string[] => {
    const trimmed = options.trim ? text.trim() : text.trimEnd();
    return (options.ignoreCase ? trimmed.toLowerCase() : trimmed).split(/\r?\n/);
  };
  return compare(actual, (text) => lineDifference(linesOf(text), linesOf(expected)));
}

/** Any other test of the text. `expectation` finishes the sentence "expected the output …". */
export function textMeets(actual: Printed, test: (text: string) => boolean, expectation: string): Comparison {
  return compare(actual, (text) =>
    test(text) ? undefined : `expected the output ${expectation}, got ${quote(text.trim())}`,
  );
}

export interface DataOptions {
  /** How far each number may be from the expected one. Default 0. */
  tolerance?: number;
  /** Objects may have more keys than expected. */
  extraKeys?: boolean;
}

/** Equal plain data, whatever the order of keys. */
export function sameData(actual: unknown, expected: unknown, options: DataOptions = {}): Comparison {
  return compare('', () => dataDifference(actual, expected, '$', options));
}

/** The text is JSON, and its value is the same data. */
export function sameJson(actual: Printed, expected: unknown, options: DataOptions = {}): Comparison {
  return compare(actual, (text) => {
    const value = tryJson(text);
    if (value === undefined) return `expected JSON, got ${quote(text.trim())}`;
    return dataDifference(value, expected, '$', options);
  });
}

/** The value of JSON text. Throws, which fails the check with the reason, when it is not JSON. */
export function jsonOf(printed: Printed): unknown {
  const value = tryJson(typeof printed === 'string' ? printed : printed.stdout);
  if (value === undefined) throw new Error(sameJson(printed, null).reason);
  return value;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

function dataDifference(actual: unknown, expected: unknown, path: string, options: DataOptions): string | undefined {
  const mismatch = (): string => `${path === '$' ? '' : `${path}: `}expected ${quote(expected)}, got ${quote(actual)}`;
  if (typeof actual === 'number' && typeof expected === 'number') {
    return within(actual, expected, options.tolerance ?? 0) ? undefined : mismatch();
  }
  if (!isObject(actual) || !isObject(expected)) return actual === expected ? undefined : mismatch();
  const isList = Array.isArray(expected);
  if (isList !== Array.isArray(actual) || (isList && actual.length !== expected.length)) return mismatch();
  for (const key of new Set([...Object.keys(expected), ...(options.extraKeys ? [] : Object.keys(actual))])) {
    const own = (object: Record<string, unknown>): unknown => (Object.hasOwn(object, key) ? object[key] : undefined);
    const difference = dataDifference(
      own(actual),
      own(expected),
      isList ? `${path}[${key}]` : `${path}.${key}`,
      options,
    );
    if (difference) return difference;
  }
  return undefined;
}
