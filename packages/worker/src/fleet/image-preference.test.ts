import { expect, test } from 'vitest';
import { jobToFetchFor, preferredJobs } from './image-preference.ts';

/** A job for each letter, which is its image, listed in reverse as another queue might have them. */
const jobsOf = (images: string) =>
  [...images].map((image, number) => ({ queue: 'q', id: `${image}${number}`, run: 'r', number, image })).reverse();
const STANDINGS = { h: 'here', i: 'here', c: 'coming', u: 'unclaimed', v: 'unclaimed', e: 'elsewhere', f: 'elsewhere' };
const standingOf = (image) => STANDINGS[image];

test.each([
  ['euchih', 'h3 i4 h5'],
  ['eucc', 'c2 c3'],
  ['euvvu', 'u1 u4'],
  ['eff', 'f1 f2'],
])('of %s, a worker tries %s', (images, ids) => {
  expect(preferredJobs(jobsOf(images), standingOf).jobs.map(({ id }) => id)).toEqual(ids.split(' '));
});

test('an unclaimed image is fetched once the work on hand is no more than the slots', () => {
  expect(jobToFetchFor(jobsOf('hhhevu'), standingOf, 2)).toBeUndefined();
  expect(jobToFetchFor(jobsOf('hhevu'), standingOf, 2)?.image).toBe('v');
  expect(jobToFetchFor(jobsOf('he'), standingOf, 2)).toBeUndefined();
});
