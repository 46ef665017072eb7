import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { definitionOf, hashOf } from '@evalfarm/shared';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { commit, fileSet, git, load, loadError, makeRoot, root, texts, write } from '../test-support/repositories.ts';
import { writeFiles } from './files.ts';
import { loadSuites } from './load.ts';

beforeEach(makeRoot);

describe('a test that names a repository', () => {
  const FILES = {
    '.gitattributes': 'unexported.txt export-ignore\nv.txt export-subst ident\n*.bat text eol=crlf\n',
    '.gitignore': 'forced\n',
    forced: 'f',
    'unexported.txt': 's',
    'v.txt': '$Format:%H$ $Id$',
    'a.bat': 'x\n',
    'a/é b': '',
    'a-b': { bytes: Buffer.from('#!/bin/sh'), executable: true },
    python: { linkTo: '/usr/bin/python3' },
  };

  test("gets that commit's files as git stores them, in a clean repository with nothing else", async () => {
    const id = commit('r', FILES);
    const later = commit('r', { fix: 'the fix' });
    const { tree, gitFolder, warnings } = await load({ repository: '../r', commit: id });
    expect(texts(tree)).toEqual(texts(fileSet(FILES)));
    expect(warnings).toEqual([]);
    writeFiles(join(root, 'w'), [...tree, ...gitFolder]);
    expect(git('w', 'status', '--porcelain') + git('w', 'remote') + git('w', 'fsck', '--strict')).toBe('');
    expect(git('w', 'rev-parse', 'HEAD^{tree}')).toBe(git('r', 'rev-parse', `${id}^{tree}`));
    expect(git('w', 'rev-list', '--all', '--count')).toBe('1\n');
    expect(() => git('w', 'cat-file', '-e', git('r', 'rev-parse', `${later}:fix`).trim())).toThrow();
    write('w', { forced: 'changed' });
    expect(git('w', 'diff', '--name-only')).toBe('forced\n');
  });

  test('has one definition from a path, a subfolder, a URL, a bare or shallow clone, and under any settings', async () => {
    commit('r', { old: 'o' });
    const id = commit('r', FILES);
    git('.', 'clone', '-q', '--depth=1', '-c', 'core.autocrlf=true', `file://${root}/r`, 'shallow');
    git('.', 'clone', '-q', '--bare', 'r', 'bare.git');
    vi.stubEnv('GIT_DIR', join(root, 'elsewhere'));
    onTestFinished(() => vi.unstubAllEnvs());
    const tasks = new Set();
    for (const repository of [
      '../r',
      '../r/a',
      '../shallow',
      '../bare.git',
      `file://${root}/r`,
      `file://${root}/shallow`,
    ])
      for (const name of [id, id.slice(0, 8), 'main', 'HEAD'])
        tasks.add(definitionOf((await load({ repository, commit: name })).spec).task);
    expect(tasks.size).toBe(1);
  });

  test('follows a branch that moves and says so, and needs no access for an id that it has cached', async () => {
    const repository = `file://${root}/r`;
    const first = commit('r', { f: '1' });
    expect((await load({ repository, commit: 'main' })).warnings).toEqual([expect.stringContaining(`is ${first} now`)]);
    commit('r', { f: '2' });
    expect(texts((await load({ repository, commit: 'main' })).tree)).toEqual({ f: '2' });
    const proposed = commit('r', { f: '3' });
    git('r', 'update-ref', 'refs/pull/1/head', proposed);
    git('r', 'reset', '-q', '--hard', 'HEAD~');
    expect(texts((await load({ repository, commit: proposed })).tree)).toEqual({ f: '3' });
    rmSync(join(root, 'r'), { recursive: true });
    expect(texts((await load({ repository, commit: first })).tree)).toEqual({ f: '1' });
    expect(await loadError({ repository, commit: 'main' })).toContain('could not be fetched');
  });

  test('gets the files of submodules, from a checkout or from their URL', async () => {
    commit('lib', { 'lib.c': 'old' });
    commit('r', { f: '1' });
    git('r', 'submodule', '-q', 'add', '../lib', 'vendor/lib');
    const id = commit('r', {});
    commit('lib', { 'lib.c': 'new' });
    git('.', 'clone', '-q', 'r', 'clone');
    for (const repository of ['../r', '../clone', `file://${root}/r`])
      expect(texts((await load({ repository, commit: id })).tree)['vendor/lib/lib.c']).toBe('old');
    rmSync(join(root, 'lib'), { recursive: true });
    expect(await loadError({ repository: '../clone', commit: id })).toMatch(/submodule vendor\/lib .*"exclude"/);
    const { tree } = await load({ repository: '../clone', commit: id, exclude: ['vendor/', '.git*'] });
    expect(texts(tree)).toEqual({ f: '1' });
  });

  test('gets the content of a file in LFS, and never its pointer', async () => {
    const hash = hashOf('large');
    const id = commit('r', {
      '.gitattributes': '*.bin filter=lfs',
      'a.bin': `version https://git-lfs.github.com/spec/v1\noid sha256:${hash}\nsize 5\n`,
    });
    expect(await loadError({ repository: '../r', commit: id })).toContain('a.bin is in Git LFS');
    write('r', { [`.git/lfs/objects/${hash.slice(0, 2)}/${hash.slice(2, 4)}/${hash}`]: 'large' });
    expect(texts((await load({ repository: '../r', commit: id })).tree)['a.bin']).toBe('large');
  });

  test('does not get its own folder, and gets its own files on top', async () => {
    commit('r', { f: '1', g: '1', 'evals/t/hidden/answer': '42' });
    const { tree } = await load({ repository: '.', commit: 'main' }, { 'files/g': '2' }, 'r/evals/t');
    expect(texts(tree)).toEqual({ f: '1', g: '2' });
  });

  test.each([
    [{ repository: '../r' }, 'commit: is required with "repository"'],
    [{ commit: 'main' }, 'repository: is required with "commit"'],
    [{ repository: '../r', commit: 1234567 }, 'put quotes around'],
    [{ repository: '../r', commit: '--all' }, '"--all" is not the name'],
    [{ repository: '--upload-pack=x:y', commit: 'main' }, 'is not the name'],
    [{ repository: '../r', commit: 'main~1..main' }, 'has no commit "main~1..main". That is a range'],
    [{ repository: '../r', commit: 'main~9' }, '"git log" lists'],
    [{ repository: '../r', commit: 'main:f' }, 'has no commit'],
    [{ repository: '../none', commit: 'main' }, 'There is no folder'],
    [{ repository: '.', commit: 'main' }, 'not a git repository'],
    [{ repository: '../shallow', commit: 'main~1' }, 'git fetch --unshallow'],
    [{ repository: 'http://me:hunter2@127.0.0.1:1/r', commit: 'main' }, /^(?!.*hunter2).*could not be fetched/s],
  ])('is refused with %j', async (fields, message) => {
    commit('r', { f: '1' });
    commit('r', { f: '2' });
    git('.', 'clone', '-q', '--depth=1', `file://${root}/r`, 'shallow');
    expect(await loadError(fields)).toMatch(message);
  });
});

test('a link that is also a folder is refused in a commit', async () => {
  commit('r', { link: { linkTo: '../outside' }, 'folder/b/f': '1' });
  const input = git('r', 'ls-tree', 'HEAD').replace(/\t.*/g, '\ta');
  const tree = execFileSync('git', ['mktree'], { cwd: join(root, 'r'), input, encoding: 'utf8' }).trim();
  const id = git('r', 'commit-tree', '-m', 'm', tree).trim();
  expect(await loadError({ repository: '../r', commit: id })).toContain(
    '"a" is a file or a link, and also the folder of "a/b/f"',
  );
});

test('a commit id that YAML reads as a number is shown as that number', async () => {
  write('t', { 'eval.yaml': "prompt: p\nrepository: .\ncommit: 12e4567\nchecks: { c: { succeeds: 'true' } }" });
  await expect(loadSuites(['t'], root)).rejects.toThrow(/put quotes.*got Infinity/);
});
