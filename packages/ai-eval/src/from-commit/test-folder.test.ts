import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unpackFiles } from '@evalfarm/shared';
import { loadSuites, readFolder, writeFiles } from '@evalfarm/suites';
import { expect, onTestFinished, test } from 'vitest';
import { readFix } from './fix.ts';
import { chooseRunner } from './runners.ts';
import { writeFixFolder } from './test-folder.ts';

const entries = (files) => Object.entries(files).map(([path, text]) => [path, { bytes: Buffer.from(text) }]);

/** Makes a test from two commits. Gives the paths that its checks find after an agent has added `added`. */
async function pathsForChecks(before, after, added = {}) {
  const root = mkdtempSync(join(tmpdir(), 'fix-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const [repository, workspace] = [join(root, 'r'), join(root, 'w')];
  const settings = ['-c', 'user.name=u', '-c', 'user.email=u@localhost', '-c', 'commit.gpgsign=false'];
  const git = (...args) => execFileSync('git', [...settings, ...args], { cwd: repository, stdio: 'pipe' });
  for (const files of [before, after]) {
    writeFiles(repository, entries(files));
    git('init', '-q');
    git('add', '-A');
    git('commit', '-qm', 'Fix it');
    for (const path of Object.keys(files)) rmSync(join(repository, path));
  }
  const fix = await readFix(repository, 'HEAD', root, {});
  await writeFixFolder(join(root, 't'), { fix, runner: chooseRunner(fix, {}), environment: {} }, '../r');
  const { tests, blobs } = await loadSuites(['t'], root);
  const [{ reveal, run }] = tests[0].spec.steps;
  writeFiles(
    workspace,
    new Map([...fix.before, ...entries(added), ...(await unpackFiles(blobs.get(reveal[0].files)))]),
  );
  execFileSync('sh', ['-c', run], { cwd: workspace });
  return [...readFolder(workspace).keys()].sort();
}

test("Go's checks find neither a renamed test file nor the agent's own, and keep the package's others", async () => {
  const same = { 'go.mod': 'go 1.22', "it's/helper_test.go": 'h', 'other/o_test.go': 'o' };
  const paths = await pathsForChecks(
    { ...same, "it's/a.go": '1', "it's/old_test.go": 'func TestA' },
    { ...same, "it's/a.go": '2', "it's/new_test.go": 'func TestA' },
    { "it's/my own_test.go": 'func TestA', "it's/b.go": '' },
  );
  expect(paths).toEqual([
    'go.mod',
    "it's/a.go",
    "it's/b.go",
    "it's/helper_test.go",
    "it's/new_test.go",
    'other/o_test.go',
  ]);
});

test.each([1, 600])('the checks do not find %d test helpers that the commit deleted', async (count) => {
  const old = Array.from({ length: count }, (_, index) => [`tests/${'x'.repeat(200)}${index}/conftest.py`, '']);
  const paths = await pathsForChecks(
    { 'a.py': '1', 'tests/test_a.py': 'def test_a(): 1', ...Object.fromEntries(old) },
    { 'a.py': '2', 'tests/test_a.py': 'def test_a(): 2' },
  );
  expect(paths).toEqual(['a.py', 'tests/test_a.py']);
});
