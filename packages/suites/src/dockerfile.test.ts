import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { BlobSet, hashOf, packFiles, unpackFiles } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { folderWith } from '../test-support/folder.ts';
import { excludedFromImage, storeBuildContext } from './dockerfile.ts';

const PATHS = [
  'tests.yaml',
  'a.eval.ts',
  'b.eval.parquet',
  'hidden/key',
  '.env',
  '.git/HEAD',
  'src/eval.py',
  'repo/.git/HEAD',
];

test.each([
  ['/s/Dockerfile', ['src/eval.py', 'repo/.git/HEAD']],
  ['/s/image/Dockerfile', ['tests.yaml', '.env', '.git/HEAD', 'src/eval.py', 'repo/.git/HEAD']],
])('%s is built without the suite, whatever its name', (dockerfile, kept) => {
  expect(PATHS.filter((path) => !excludedFromImage('/s/tests.yaml', dockerfile)(path))).toEqual(kept);
});

async function contextOf(files: Record<string, string>, mode = 0o644): Promise<Buffer> {
  const folder = folderWith(files);
  for (const path of Object.keys(files)) chmodSync(join(folder, path), mode);
  const [blobs, dockerfile] = [new BlobSet(), join(folder, 'Dockerfile')];
  const isExcluded = excludedFromImage(join(folder, 'tests.yaml'), dockerfile);
  return blobs.get(await storeBuildContext(dockerfile, 'here', blobs, isExcluded)) as Buffer;
}

// The hash is part of a test's task, and a run can be regraded only while that stays the same.
test.each([0o644, 0o664])('a plain context has the hash of its files alone (mode %i)', async (mode) => {
  const kept = { Dockerfile: 'FROM x', 'src/lib/a': 'a' };
  const leftOut = { 'one/eval.ts': '', 'one/hidden/key': '', 'two/__pycache__/a.pyc': '' };
  const files = new Map(Object.entries(kept).map(([path, text]) => [path, { bytes: Buffer.from(text) }]));
  expect(hashOf(await contextOf({ ...kept, ...leftOut }, mode))).toBe(hashOf(await packFiles(files)));
});

test('Dockerfile.dockerignore takes the place of .dockerignore', async () => {
  const files = { Dockerfile: '', 'Dockerfile.dockerignore': '\ufeffa\r\n', '.dockerignore': 'b', a: '', b: '' };
  expect([...(await unpackFiles(await contextOf(files))).keys()]).toEqual(
    Object.keys(files)
      .filter((path) => path !== 'a')
      .sort(),
  );
});
