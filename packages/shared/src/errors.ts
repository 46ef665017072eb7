import type * as z from 'zod';
import { shortList } from './text.ts';

/** Bad input or set-up. The message says where, what the value was and how to fix it. It is shown without a stack. */
export class UserError extends Error {}

export function unknownName(what: string, name: string, known: Iterable<string>, fix = ''): UserError {
  const choices = shortList([...new Set(known)], 30);
  return new UserError(`Unknown ${what} "${name}". Known: ${choices || 'none'}. ${fix}`.trim());
}

/** Parses what a person wrote. `place` is the file or flag that it came from. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, value: unknown, place: string): z.output<Schema> {
  const parsed = schema.safeParse(value, { reportInput: true, error: customMessage });
  if (parsed.success) return parsed.data;
  throw new UserError(`${place}: ${describeIssues(parsed.error)}`);
}

function describeIssues({ issues }: z.ZodError): string {
  const problems = issues.flatMap((issue) => describeIssue(issue, []));
  return problems.slice(0, 5).join('\n  ');
}

const PATH_PROBLEMS = new Map([
  ['ENOENT', 'there is no such file or folder'],
  ['EISDIR', 'a file is needed, and this is a folder'],
  ['ENOTDIR', 'a part of this path is a file, and not a folder'],
  ['EEXIST', 'a file of this name is in the way'],
  ['EACCES', 'you do not have the permission for this'],
  ['EROFS', 'the file system is read-only'],
  ['ELOOP', 'its links lead in a circle'],
  ['ENAMETOOLONG', 'the name is too long'],
]);

/** An error's message in plain words, or undefined if the error is a bug in evalfarm. */
export function explainError(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  if (error instanceof UserError) return error.message;
  // What people write goes through `parseInput`, so this is about data that a program wrote.
  if (error.name === 'ZodError')
    return `stored or received data is damaged, or of a later release: ${describeIssues(error as z.ZodError)}`;
  const { code = '', path, syscall, message } = error as NodeJS.ErrnoException;
  const problem = syscall?.startsWith('spawn') ? undefined : PATH_PROBLEMS.get(code);
  if (problem && (path || code === 'EISDIR')) return `${path ?? 'a path that you gave'}: ${problem}.`;
  return /^(E[A-Z]+|SQLITE_\w+)$/.test(String(code)) ? message : undefined;
}

function customMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') {
    const known = Object.keys((issue.inst as z.ZodObject).shape).join(', ');
    return `unknown field ${issue.keys.map((key) => `"${key}"`).join(', ')}. Known: ${known}`;
  }
  return issue.code === 'invalid_type' && issue.input === undefined ? 'is required' : undefined;
}

function describeIssue(issue: z.core.$ZodIssue, parent: PropertyKey[]): string[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'invalid_key') return issue.issues.flatMap((inner) => describeIssue(inner, path));
  if (issue.code === 'invalid_union') {
    // Report the alternative that the author most likely meant: of the right type, and with the fewest issues.
    const meant = issue.errors
      .filter((issues) => issues.every((inner) => inner.path.length > 0 || inner.code !== 'invalid_type'))
      .sort((a, b) => a.length - b.length)[0];
    if (meant) return meant.flatMap((inner) => describeIssue(inner, path));
  }
  const shown = ['string', 'number', 'boolean'].includes(typeof issue.input);
  // JSON would write an infinite number as null.
  const write = typeof issue.input === 'number' ? String : JSON.stringify;
  const got = shown ? ` (got ${write(issue.input).slice(0, 80)})` : '';
  return [`${path.length > 0 ? `${path.map(String).join('.')}: ` : ''}${issue.message}${got}`];
}
