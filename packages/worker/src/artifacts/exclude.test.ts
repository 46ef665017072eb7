import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { excludedBy } from './exclude.ts';

const FILES = [
  'a.log',
  'a.logs',
  'b1',
  'b[1]',
  '.env',
  'x*y',
  'cache/a',
  'src/cache/b.log',
  'src/caches/c',
  'src/a/b/c.py',
];
const folder = mkdtempSync(join(tmpdir(), 'evalfarm-exclude-'));
for (const file of FILES) {
  mkdirSync(dirname(join(folder, file)), { recursive: true });
  writeFileSync(join(folder, file), '');
}
afterAll(() => rmSync(folder, { recursive: true }));

test.each([
  ...[
    '*.log',
    'cache',
    './cache',
    '/cache',
    'cache/',
    'cache/*',
    'src/*.py',
    '*/b',
    'a/b',
    '**/cache/**',
    'ach',
    's*c*c',
  ],
  ...['b?', 'b[0-9]', 'b[!0-9]*', 'b[[:digit:]]', 'b[9-0]', 'b\\[1]', 'b[', 'x\\*y', '.e*', '(a|b).log'],
])('%s leaves out what GNU tar does', (pattern) => {
  const archive = execFileSync('tar', ['-c', `--exclude=${pattern}`, '-C', folder, '.']);
  const listed = execFileSync('tar', ['-t'], { input: archive }).toString().split('\n');
  const isExcluded = excludedBy([pattern]);
  expect(FILES.filter((file) => !isExcluded(file))).toEqual(FILES.filter((file) => listed.includes(`./${file}`)));
});
