import { definitionOf } from '@evalfarm/shared';
import { beforeEach, describe, expect, test } from 'vitest';
import { fileSet, load, makeRoot } from '../test-support/repositories.ts';
import { filesForInstall } from './manifests.ts';

beforeEach(makeRoot);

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
