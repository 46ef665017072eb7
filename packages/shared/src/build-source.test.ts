import { expect, test } from 'vitest';
import { buildHashOf } from './build-source.ts';

test('each setting that changes a build changes its hash, and the defaults do not', () => {
  expect(buildHashOf({ context: 'c', dockerfile: 'Dockerfile', args: {} })).toBe('c');
  const settings = [{}, { dockerfile: 'a' }, { target: 'a' }, { args: { a: '' } }, { args: { a: '1', b: '2' } }];
  const hashes = settings.map((more) => buildHashOf({ context: 'c', ...more }));
  expect(new Set(hashes).size).toBe(settings.length);
  expect(buildHashOf({ context: 'c', args: { b: '2', a: '1' } })).toBe(hashes.at(-1));
});
