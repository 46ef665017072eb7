// Checks of what a request holds. A rule gives the value, or throws.
import { invalid } from './errors.js';

function rule(expected, test) {
  return (value, name) => {
    if (!test(value)) throw invalid(`${name} must be ${expected}`);
    return value;
  };
}

export const text = rule('a text', (value) => typeof value === 'string' && value.trim() !== '');
export const anyText = rule('a text', (value) => typeof value === 'string');
export const flag = rule('true or false', (value) => typeof value === 'boolean');
export const slug = rule('a slug', (value) => typeof value === 'string' && /^[a-z0-9-]+$/.test(value));
export const instant = rule('a time in UTC', (value) => /Z$/.test(value) && !Number.isNaN(Date.parse(value)));

export function whole(least = 0, most = 1e9) {
  const isInRange = (value) => Number.isInteger(value) && value >= least && value <= most;
  return rule(`a whole number from ${least} to ${most}`, isInRange);
}

export function oneOf(...choices) {
  return rule(`one of ${choices.join(', ')}`, (value) => choices.includes(value));
}

export function orNull(inner) {
  return (value, name) => (value === null || value === undefined ? null : inner(value, name));
}

export function listOf(inner) {
  return (value, name) => {
    if (!Array.isArray(value)) throw invalid(`${name} must be a list`);
    return value.map((item, index) => inner(item, `${name}[${index}]`));
  };
}

function assertKnown(body, rules) {
  if (typeof body !== 'object' || body === null) throw invalid('expected an object');
  const unknown = Object.keys(body).find((name) => !Object.hasOwn(rules, name));
  if (unknown) throw invalid(`${unknown} is not a field`);
}

/** An object with every field of the rules. */
export function complete(body, rules) {
  assertKnown(body, rules);
  return Object.fromEntries(Object.entries(rules).map(([name, check]) => [name, check(body[name], name)]));
}

/** An object with any of them. */
export function partial(body, rules) {
  assertKnown(body, rules);
  return Object.fromEntries(Object.entries(body).map(([name, value]) => [name, rules[name](value, name)]));
}

export function queryNumber(query, name, fallback, most = 1000) {
  return query.has(name) ? whole(1, most)(Number(query.get(name)), name) : fallback;
}
