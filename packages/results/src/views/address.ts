import { shortList, UserError } from '@evalfarm/shared';
import type * as z from 'zod';

/** Parses a page's query. People edit and share addresses, so a mistake is explained in their terms. */
export function parseAddress<Schema extends z.ZodType>(
  schema: Schema,
  query: Record<string, string>,
): z.output<Schema> {
  const given = Object.fromEntries(Object.entries(query).filter(([, value]) => value !== ''));
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const issue = parsed.error.issues[0] as z.core.$ZodIssue;
  const name = String(issue.path[0]);
  if (given[name] === undefined) throw new UserError(`The address lacks "${name}".`);
  throw new UserError(`The address has ${name}=${given[name]}, but "${name}" must be ${expectedBy(issue)}.`);
}

function expectedBy(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_value') return `one of ${shortList(issue.values.map(String), 10)}`;
  const isAboutNumber =
    'expected' in issue ? /^(number|int)$/.test(issue.expected) : 'origin' in issue && issue.origin !== 'string';
  return isAboutNumber ? 'a whole number from 1' : `something else: ${issue.message}`;
}
