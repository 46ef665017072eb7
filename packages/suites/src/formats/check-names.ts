import { UserError } from '@evalfarm/shared';

type Fields = Record<string, unknown>;

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * Readies a written test for zod, which trips over two names of checks. It takes an object whose `constructor` is a
 * function for a class's instance, and it drops `__proto__` without a word.
 */
export function withParsableChecks(test: unknown, place: string): unknown {
  if (!isFields(test)) return test;
  const { checks, steps } = test;
  if (Array.isArray(steps)) return { ...test, steps: steps.map((step) => withParsableChecks(step, place)) };
  if (!isFields(checks)) return test;
  if (Object.hasOwn(checks, '__proto__')) throw new UserError(`${place}: a check cannot be named "__proto__".`);
  const check: unknown = Object.hasOwn(checks, 'constructor') && checks.constructor;
  return typeof check === 'function' ? { ...test, checks: { ...checks, constructor: { check } } } : test;
}
