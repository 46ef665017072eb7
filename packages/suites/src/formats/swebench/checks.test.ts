import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PATCH_FILE } from '@evalfarm/shared/patch';
import { expect, onTestFinished, test } from 'vitest';
import checksFrom from './checks.ts';
import { END_MARK, START_MARK } from './resolution.ts';

const INSTANCE = { id: 'i', parser: 'parse_log_pytest', evalScript: '', failToPass: ['a'], passToPass: [] };
const LOG = `${START_MARK}\nPASSED a\n${END_MARK}\n`;

/** Applies the patch to a real repository. Only the eval script's result is given. */
async function grade(hunk, timedOut = false) {
  const cwd = mkdtempSync(join(tmpdir(), 'testbed-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const run = (command) => spawnSync('bash', ['-c', command], { cwd, encoding: 'utf8' });
  run('seq 3 >f; git init -q; git add f');
  writeFileSync(join(cwd, '.git/patch'), `--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n${hunk}`);
  const exec = async (command) => {
    if (command.includes('/eval.sh')) return { stdout: LOG, timedOut };
    const { status, stdout } = run(command.replace(PATCH_FILE, '.git/patch'));
    return { exitCode: status, stdout };
  };
  const verdict = await checksFrom(INSTANCE).FAIL_TO_PASS({ exec, write: async () => {} });
  return { verdict, file: readFileSync(join(cwd, 'f'), 'utf8') };
}

test('a patch that is in the tree already counts as applied', async () => {
  expect(await grade(' 1\n-two\n+2\n 3\n')).toEqual({ verdict: true, file: '1\n2\n3\n' });
});

test('a patch that does not apply is not resolved', async () => {
  const { verdict } = await grade(' 1\n-other\n+two\n 3\n');
  expect(verdict).toEqual({ score: 0, reason: expect.stringContaining('the patch does not apply: ') });
});

test('a script that times out is not resolved, though its log is complete', async () => {
  expect(await grade(' 1\n-2\n+two\n 3\n', true)).toEqual({
    verdict: { score: 0, reason: expect.stringContaining('the tests timed out') },
    file: '1\ntwo\n3\n',
  });
});
