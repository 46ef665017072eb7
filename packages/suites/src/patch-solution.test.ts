import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { commit, git, load, loadError, makeRoot, root, texts, write } from '../test-support/repositories.ts';
import { writeFiles } from './files.ts';

beforeEach(makeRoot);

describe('a patch as a solution', () => {
  const BEFORE = {
    'a.txt': 'one\ntwo\n',
    'dos.txt': 'one\r\ntwo\r\n',
    'old/gone': 'g',
    'é moved': 'stays\n',
    pic: '\0a',
  };
  const AFTER = { 'a.txt': 'one\n2\n', 'dos.txt': 'one\r\n2\r\n', 'new/there': 'stays\n', added: 'new\n', pic: '\0b' };
  const starting = Object.fromEntries(Object.entries(BEFORE).map(([path, text]) => [`files/${path}`, text]));
  const diff = (...flags) => {
    commit('r', BEFORE);
    commit('r', { 'old/gone': null, 'é moved': null, ...AFTER });
    return git('r', 'diff', ...flags, 'HEAD~', 'HEAD');
  };
  const solve = async ({ tree, filesOf }, { steps }) => {
    writeFiles(join(root, 'w'), tree);
    for (const { files, run = '' } of steps) {
      write('w', Object.fromEntries(await filesOf(files)));
      execFileSync('sh', ['-c', run], { cwd: join(root, 'w'), stdio: 'pipe' });
    }
    return commit('w', {}) && git('w', 'rev-parse', 'HEAD^{tree}');
  };
  const dos = (text) => text.replace(/\r?\n/g, '\r\n');

  test.each([
    ['as git writes it', 'reference.patch', (text) => text],
    ['with CRLF', 'right/dos.diff', dos],
    ['with LF only', 'wrong/unix.patch', (text) => text.replaceAll('\r', '')],
    ['with a BOM and no last newline', 'reference.diff', (text) => `\ufeff${text.trimEnd()}`],
    ['in UTF-16', 'reference.patch', (text) => Buffer.from(`\ufeff${dos(text)}`, 'utf16le')],
    ['without a/ and b/', 'reference.patch', (text) => text, '--no-prefix'],
  ])('works %s', async (_, name, save, ...flags) => {
    const loaded = await load({}, { ...starting, [`solutions/${name}`]: save(diff('--binary', ...flags)) });
    expect(await solve(loaded, loaded.spec.solutions[0])).toBe(git('r', 'rev-parse', 'HEAD^{tree}'));
  });

  const change = (from, to, path = 'f') => `--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-${from}\n+${to}\n`;

  test("applies to the step before, and other solutions can edit the reference's", async () => {
    const step = { prompt: 'p', checks: { c: { succeeds: 'true' } } };
    const { spec, filesOf } = await load(
      {
        prompt: undefined,
        checks: undefined,
        steps: [step, step],
        solutions: { wrong: { w: { edits: [{ file: 'f', from: '3', to: '4' }] } } },
      },
      {
        'files/f': '1\n',
        'solutions/reference/step-1.patch': change(1, 2),
        'solutions/reference/step-2.diff': change(2, 3),
      },
    );
    const results = spec.solutions.map(({ steps }) =>
      Promise.all(steps.map(async ({ files }) => texts(await filesOf(files)).f)),
    );
    expect(await Promise.all(results)).toEqual([
      ['2\n', '4\n'],
      ['2\n', '3\n'],
    ]);
  });

  test.each([
    ['as git writes it', (text) => text],
    ['with CRLF and without a/ and b/', (text) => dos(text.replace(/ [ab]\//g, ' '))],
  ])('keeps what setup did to its file, %s', async (_, save) => {
    const setup = 'cd src && sed -i s/@URL@/1/ a.py';
    const patch = '--- a/src/a.py\n+++ b/src/a.py\n@@ -2,2 +2,2 @@\n pass\n-old\n+new\n';
    const loaded = await load(
      { setup },
      { 'files/src/a.py': '@URL@\npass\nold\n', 'solutions/reference.patch': save(patch) },
    );
    await solve(loaded, { steps: [{ run: setup }, ...loaded.spec.solutions[0].steps] });
    expect(readFileSync(join(root, 'w/src/a.py'), 'utf8')).toBe('1\npass\nnew\n');
  });

  test('says so if it must wait for a container that has neither git nor patch', async () => {
    const { spec } = await load({ setup: 'true' }, { 'files/f': '1\n', 'solutions/reference.patch': change(1, 2) });
    write('w', { '.evalfarm-solution.patch': '' });
    const options = { cwd: join(root, 'w'), env: { PATH: root }, stdio: 'pipe' };
    expect(() => execFileSync('/bin/sh', ['-c', spec.solutions[0].steps[0].run], options)).toThrow(
      /\nthe image has neither git nor patch, so reference.patch does not apply/,
    );
  });

  test('waits for the container if setup makes its file', async () => {
    const loaded = await load({ setup: 'echo 1 > f' }, { 'solutions/reference.patch': change(1, 2) });
    await expect(solve(loaded, loaded.spec.solutions[0])).rejects.toThrow('reference.patch does not apply');
    write('w', { f: '1\n' });
    await solve(loaded, loaded.spec.solutions[0]);
    expect(git('w', 'ls-files') + git('w', 'show', 'HEAD:f')).toBe('f\n2\n');
  });

  test.each([
    [change(5, 6), /reference.patch does not apply to the test's files.*f:1/s],
    [change(1, 2, 'other'), /does not apply.*other: No such file/s],
    ['--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+x\n', /does not apply/],
    ['', /holds no changes/],
    ['diff --git a/f b/f\nBinary files a/f and b/f differ\n', /git diff --binary/],
  ])('is refused as %j', async (patch, message) => {
    expect(await loadError({}, { 'files/f': '1\n', 'solutions/reference.patch': patch })).toMatch(message);
  });
});
