import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { definitionOf, hashOf, UserError, unpackFiles } from '@evalfarm/shared';
import fc from 'fast-check';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { writeFiles } from './files.ts';
import { newRepository } from './git/new-repository.ts';
import { makePatch } from './git/patch.ts';
import { loadSuites } from './load.ts';
import { filesForInstall } from './manifests.ts';

let root = '';
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'repository-'));
  vi.stubEnv('XDG_CACHE_HOME', join(root, 'cache'));
  return () => rmSync(root, { recursive: true });
});

const fileSet = (files) =>
  new Map(
    Object.entries(files).map(([path, one]) => [
      path,
      typeof one === 'string' || Buffer.isBuffer(one) ? { bytes: Buffer.from(one) } : one,
    ]),
  );

function write(folder, files) {
  for (const path of Object.keys(files)) rmSync(join(root, folder, path), { force: true, recursive: true });
  writeFiles(join(root, folder), fileSet(Object.fromEntries(Object.entries(files).filter(([, one]) => one !== null))));
}

function git(folder, ...args) {
  const settings = ['user.name=u', 'user.email=u@localhost', 'protocol.file.allow=always'].flatMap((one) => [
    '-c',
    one,
  ]);
  const options = { cwd: join(root, folder), encoding: 'latin1', stdio: 'pipe' };
  return execFileSync('git', [...settings, ...args], options);
}

function commit(folder, files) {
  mkdirSync(join(root, folder), { recursive: true });
  git(folder, 'init', '-q', '-b', 'main');
  write(folder, files);
  git(folder, 'add', '-A', '-f');
  git(folder, 'commit', '-q', '-m', 'm');
  return git(folder, 'rev-parse', 'HEAD').trim();
}

async function load(fields, files = {}, folder = 'test') {
  write(folder, {
    'eval.json': JSON.stringify({ prompt: 'p', checks: { c: { succeeds: 'true' } }, ...fields }),
    ...files,
  });
  const { tests, blobs } = await loadSuites([folder], root);
  const filesOf = async (hash) => (hash ? unpackFiles(blobs.get(hash)) : new Map());
  const [{ spec, warnings }] = tests;
  const [tree, gitFolder] = await Promise.all(spec.steps[0].prepare.map(({ files }) => filesOf(files)));
  return { spec, warnings, tree, gitFolder, filesOf };
}

async function loadError(...args) {
  const error = await load(...args).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  return error.message;
}

const texts = (files) => Object.fromEntries([...files].map(([path, one]) => [path, one.linkTo ?? String(one.bytes)]));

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

describe('a link that is also a folder', () => {
  test('is refused in a commit', async () => {
    commit('r', { link: { linkTo: '../outside' }, 'folder/b/f': '1' });
    const input = git('r', 'ls-tree', 'HEAD').replace(/\t.*/g, '\ta');
    const tree = execFileSync('git', ['mktree'], { cwd: join(root, 'r'), input, encoding: 'utf8' }).trim();
    const id = git('r', 'commit-tree', '-m', 'm', tree).trim();
    expect(await loadError({ repository: '../r', commit: id })).toContain(
      '"a" is a file or a link, and also the folder of "a/b/f"',
    );
  });

  test('is not written through', async () => {
    const outside = join(root, 'outside');
    mkdirSync(outside);
    const files = fileSet({ 'x/a': { linkTo: outside }, 'x/a/b/f': '1' });
    expect(() => writeFiles(join(root, 'w'), files)).toThrow('its folder "x/a" is a link');
    expect(() => writeFiles(join(root, 'w'), fileSet({ '../outside/f': '1' }))).toThrow('cannot be written');
    await expect(makePatch([...files].map(([path, after]) => ({ path, after })))).rejects.toThrow('is a link');
    expect(readdirSync(outside)).toEqual([]);
  });
});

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

describe('install', () => {
  const PROJECT = fileSet({
    'package.json': '{ "bin": "main.js", "dependencies": { "v": "file:vendor/v.tgz" } }',
    'package-lock.json': '',
    'packages/a/package.json': '{ "bin": { "a": "./cli.js" } }',
    'packages/a/cli.js': '',
    'packages/a/index.js': '',
    'vendor/v.tgz': '',
    'main.js': '',
    'deps/dev.txt': '-r base.txt\n',
    'deps/base.txt': '-r dev.txt\nflask\n',
    'self.txt': '-e .\n',
    'pyproject.toml': '',
    'go.mod': '',
    'libs/a/setup.py': '',
    'libs/b.whl': '',
  });
  const NPM = ['package.json', 'package-lock.json', 'packages/a/package.json', 'packages/a/cli.js', 'vendor/v.tgz'];
  const ALL = [...PROJECT.keys()];

  test.each([
    ['npm ci --ignore-scripts', NPM],
    ['apt-get update && npm install --omit dev > /dev/null', NPM],
    ['corepack enable; yarn', NPM],
    ['pnpm install --frozen-lockfile', NPM],
    ['pip install -q \\\n -r deps/dev.txt', ['deps/dev.txt', 'deps/base.txt']],
    ['cd deps && python -m pip install --requirement=./base.txt', ['deps/dev.txt', 'deps/base.txt']],
    ['uv sync --no-install-project', ['pyproject.toml', 'libs/a/setup.py']],
    ['go mod download', ['go.mod']],
    ["pip install -e '.[test]'", ALL],
    ['pip install -r self.txt', ALL],
    ['poetry install', ALL],
    ['npm install lodash; npm i -g yarn; pip install pandas==2.1; apt-get install -y yarn', []],
    ["cd /opt/project\nsh -ec 'pip install -e .'", []],
    ['(cd /opt/x && go mod download); cd /opt/y; poetry install; cd /workspace; npm ci', NPM],
    ['git clone URL . && npm ci', []],
    ['npm init -y && npm install', []],
    ['git clone URL && cd y && pip install -e .', []],
    ['git clone http://localhost/libs.git && cd libs && pip install -e .', []],
    ['git clone URL y; pip install -e y ./y y/sub', []],
    ['cd ~/tool && pip install .', []],
    ['cd "$(mktemp -d)" && pip install .', []],
    ['cd $(mktemp -d); npm ci; cd; npm ci; cd ..; npm ci', []],
    ['yarn --version; npm -v; command -v yarn; corepack enable yarn', []],
    ['pushd /opt/t; npm ci', []],
    ['npm install --prefix /opt/tools; npm --prefix=/opt/tools ci; yarn --cwd ~/t', []],
    ["# Don't run npm ci\napt-get update # npm ci\necho 'npm ci'", []],
    ['cat > /usr/bin/start <<EOF\nnpm ci\nEOF', []],
    ["sh -c 'cd /opt/t && npm ci'", []],
    ['pip install libs --target libs/a', []],
    ['npm i --loglevel error lodash', []],
    ['npm i --loglevel error', NPM],
    ['pushd /opt/t; npm i x; popd; CI=1 npm install --audit false 2>&1 | tail', NPM],
    ['cd /opt; cd -; if true; then bash -lc "yarn"; fi', NPM],
    ['cd /opt && npm ci --prefix /workspace/packages/a', NPM],
    ['pip install -e libs/a', ALL],
    ['cd libs && python3 -m pip install "./a[test]"', ALL],
    ['cd /tmp; pip install /workspace', ALL],
    ['pip install libs/b.whl', ['libs/b.whl']],
  ])('%j gets what it reads', (script, paths) => {
    expect([...filesForInstall(script, PROJECT, [], 'here').keys()]).toEqual(paths);
  });

  test('gets its installFiles too, which must exist', () => {
    expect([...filesForInstall('make', PROJECT, ['deps', '*.js'], 'here').keys()]).toEqual([
      'main.js',
      'deps/dev.txt',
      'deps/base.txt',
    ]);
    expect(() => filesForInstall('make', PROJECT, ['Makefile'], 'here')).toThrow('"Makefile" matches none');
  });

  test("with manifests needs a newer worker, and leaves the test's task and checks as they were", async () => {
    const { spec } = await load({ install: 'npm ci', files: { 'package.json': '{}' } });
    expect(spec.jobVersion).toBe(3);
    const { task, checks } = definitionOf({ ...spec, installFiles: undefined, jobVersion: undefined });
    expect(definitionOf(spec)).toMatchObject({ task, checks });
    expect((await load({ install: 'true', files: { 'package.json': '{}' } })).spec).not.toHaveProperty('jobVersion');
  });
});

test('files that look like secrets, or that git ignores, get a warning', async () => {
  commit('r', { '.gitignore': '.env\n*.log\n', 't/files/kept.log': '' });
  const files = { '.env': 'A=1', '.env.example': '', 'a.log': '', 'a.py': `key = "AKIA${'A'.repeat(16)}"`, 'b.py': '' };
  write('r/t/files', files);
  expect((await load({}, {}, 'r/t')).warnings).toEqual([
    expect.stringContaining('looks like a secret: .env, a.py.'),
    expect.stringContaining('another clone lacks: a.log.'),
  ]);
});

test('a committed secret, and an exclude that matches nothing, get warnings', async () => {
  const id = commit('r', { '.env': 'A=1', '.env.example': 'A=', '.npmrc': 'fund=false', 'docs/a': 'a' });
  const fields = { repository: '../r', commit: id };
  expect((await load({ ...fields, exclude: ['doks', 'docs'] })).warnings).toEqual([
    expect.stringContaining('exclude: "doks" matches no file'),
    expect.stringContaining('looks like a secret: .env. '),
  ]);
  expect((await load({ ...fields, exclude: ['.env'] })).warnings).toEqual([]);
});

test("a named suite's folder without a test says so", async () => {
  write('evals/s/t', { 'test.yaml': 'prompt: p' });
  await expect(loadSuites(['s'], root)).rejects.toThrow('The folder evals/s holds no tests');
});

test('a commit id that YAML reads as a number is shown as that number', async () => {
  write('t', { 'eval.yaml': "prompt: p\nrepository: .\ncommit: 12e4567\nchecks: { c: { succeeds: 'true' } }" });
  await expect(loadSuites(['t'], root)).rejects.toThrow(/put quotes.*got Infinity/);
});
