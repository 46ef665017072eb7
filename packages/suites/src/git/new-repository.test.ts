import { join } from 'node:path';
import { hashOf } from '@evalfarm/shared';
import fc from 'fast-check';
import { beforeEach, expect, test } from 'vitest';
import { fileSet, git, makeRoot, root } from '../../test-support/repositories.ts';
import { writeFiles } from '../files.ts';
import { newRepository } from './new-repository.ts';

beforeEach(makeRoot);

test('the bytes of a new repository never change', () => {
  const files = newRepository(fileSet({ 'a/b': 'x'.repeat(70_000), c: '' }));
  expect(hashOf(Buffer.concat([...files.values()].map(({ bytes }) => bytes)))).toMatchInlineSnapshot(
    `"1ef6185d0cac6e47167fc5a785ef036155986e94d4f2a5b253af4ebf4b6fa791"`,
  );
});

test('git reads any new repository as clean and sound', () => {
  const path = fc.array(fc.constantFrom('a', 'a.b', 'a-', 'a0', 'é', '😀', '\uffee', ' '), {
    minLength: 1,
    maxLength: 3,
  });
  const size = fc.constantFrom(0, 1, 15, 16, 2048, 65_535, 65_536, 131_070);
  let count = 0;
  fc.assert(
    fc.property(fc.array(fc.tuple(path, size), { maxLength: 12 }), (entries) => {
      const all = entries.map(([parts, bytes]) => [parts.join('/'), { bytes: Buffer.alloc(bytes, 0xff) }]);
      const files = new Map(all.filter(([one]) => !all.some(([other]) => other.startsWith(`${one}/`))));
      const folder = `w${count++}`;
      writeFiles(join(root, folder), [...files, ...newRepository(files)]);
      expect(git(folder, 'status', '--porcelain') + git(folder, 'fsck', '--strict')).toBe('');
    }),
    { seed: 1, numRuns: 25 },
  );
});
