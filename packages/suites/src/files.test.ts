import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { fileSet, makeRoot, root } from '../test-support/repositories.ts';
import { writeFiles } from './files.ts';
import { makePatch } from './git/patch.ts';

beforeEach(makeRoot);

test('a link that is also a folder is not written through', async () => {
  const outside = join(root, 'outside');
  mkdirSync(outside);
  const files = fileSet({ 'x/a': { linkTo: outside }, 'x/a/b/f': '1' });
  expect(() => writeFiles(join(root, 'w'), files)).toThrow('its folder "x/a" is a link');
  expect(() => writeFiles(join(root, 'w'), fileSet({ '../outside/f': '1' }))).toThrow('cannot be written');
  await expect(makePatch([...files].map(([path, after]) => ({ path, after })))).rejects.toThrow('is a link');
  expect(readdirSync(outside)).toEqual([]);
});
