// Where the command line finds a project's suites, config and store, and what it does when they are broken or read-only.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Store } from '@evalfarm/results';
import { explainError, findUpwards, productPath } from '@evalfarm/shared';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { runProgram } from './services/engine.ts';
import { Project, scores } from './support/project.ts';

/** `through` is a command that runs the CLI. */
async function cliIn(project, folder, args, through = []) {
  const [program, ...words] = [...through, process.execPath, project.program, ...args.split(' ')];
  const ending = await runProgram(program, words, { cwd: join(project.dir, folder), env: project.env }).catch((e) => e);
  return { code: ending.code ?? 0, stdout: ending.stdout, stderr: ending.stderr };
}

test("a subfolder has its project's suites, config and store, and checks may have any object's names", async () => {
  const project = new Project({
    'evalfarm.yaml': 'agents: { own: { command: "sh /opt/evalfarm-agent/a.sh", files: agent } }',
    'agent/a.sh': 'touch done',
    'evals/s.eval.ts': `export default { name: 's', tests: [{ name: 't', prompt: 'p', checks: {
      constructor: async ({ exec }) => (await exec('test -e done')).exitCode === 0, valueOf: () => false } }] }`,
    'src/deep/.keep': '',
  });
  expect(await cliIn(project, 'src/deep', 'run s -a own')).toMatchObject({ code: 0 });
  expect(readdirSync(join(project.dir, 'src/deep'))).toEqual(['.keep']);
  expect(Object.entries(scores((await project.trials())[0]))).toEqual([
    ['constructor', 1],
    ['valueOf', 0],
  ]);
  expect((await cliIn(project, 'src', 'report --by check')).stdout).toMatch(/constructor +own +1\.00/);
  expect((await cliIn(project, 'src', 'report --store ./.evalfarm/store')).stderr).toContain('There are no runs');
  expect((await project.output('export --format atif --out agent/a.sh', { exitCode: 2 })).stderr).toBe(
    'error: agent/a.sh: a file of this name is in the way.\n',
  );
});

test("the search upwards ends at a repository's root, and before a folder that anyone can write", () => {
  const { dir } = new Project({ mark: '', 'a/b/.keep': '', 'repository/.git/HEAD': '', 'repository/c/.keep': '' });
  expect(findUpwards(join(dir, 'a/b'), ['mark'])).toBe(dir);
  expect(findUpwards(join(dir, 'repository/c'), ['mark'])).toBeUndefined();
  chmodSync(dir, 0o777);
  expect(findUpwards(join(dir, 'a/b'), ['mark'])).toBeUndefined();
});

test('list names each broken suite, and lists the others', async () => {
  const project = new Project({ 'evals/bad.eval.yaml': 'name: [' });
  project.suite({ name: 't', tags: ['mine'], prompt: 'p', checks: { c: () => true } });
  symlinkSync('nowhere', join(project.dir, 'evals/gone.eval.yaml'));
  for (const args of ['list', 'list --tag mine']) {
    const { stdout, stderr } = await project.output(`${args} --json`, { exitCode: 2 });
    expect(JSON.parse(stdout)).toContainEqual(expect.objectContaining({ suite: 's', tags: ['mine'] }));
    expect(stderr).toMatch(/^error: the suite bad is left out: evals\/bad.eval.yaml: /);
    expect(stderr).toContain('the suite gone is left out: evals/gone.eval.yaml is a link that leads nowhere.');
  }
});

test('a read-only store is read, of an older format or beside its writer, and a change is refused', async () => {
  const old = gunzipSync(readFileSync(productPath('tests/release/0.1.0/recorded/store.db.gz')));
  const project = new Project({ 'store/evalfarm.db': old, 'tmp/.keep': '' });
  project.env.TMPDIR = join(project.dir, 'tmp');
  const folder = join(project.dir, 'store');
  const allowWrites = (mode) => execFileSync('chmod', ['-R', mode, folder]);
  onTestFinished(() => void allowWrites('u+w'));
  // Root gives up its right to ignore a file's mode.
  const through = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-all'] : [];
  const read = (args) => cliIn(project, '.', `${args} --store store`, through);

  allowWrites('a-w');
  const { runs } = JSON.parse((await read('runs --json')).stdout);
  const { run } = runs.find(({ pending }) => pending > 0);
  expect(JSON.parse((await read(`status ${run} --json`)).stdout).state).toBe('stopped');
  for (const change of [`rename ${run} x`, `delete ${run}`, `override ${run}.1 --pass --reason x`])
    expect(await read(change)).toMatchObject({ code: 2, stderr: expect.stringContaining('store is read-only') });
  expect(readFileSync(join(folder, 'evalfarm.db')).equals(old)).toBe(true);
  expect(readdirSync(project.env.TMPDIR).filter((name) => name.startsWith('evalfarm'))).toEqual([]);

  allowWrites('u+w');
  using writer = Store.open(folder);
  using _lock = writer.locks.lockRun(run);
  allowWrites('a-w');
  expect(existsSync(join(folder, 'evalfarm.db-shm'))).toBe(true);
  expect(JSON.parse((await read(`status ${run} --json`)).stdout).state).toBe('running');
});

test('a config that is a folder, and damaged data, are told in plain words', async () => {
  const project = new Project();
  mkdirSync(join(project.dir, 'evalfarm.yaml'));
  expect((await project.output('run basic -a nop --dry-run', { exitCode: 2 })).stderr).toMatch(
    /^error: \S+evalfarm.yaml is a folder, and must be a file.\n$/,
  );
  expect(explainError(z.object({ score: z.number() }).safeParse({ score: 'x' }).error)).toMatch(
    /^stored or received data is damaged.*: score: .*expected number/,
  );
  expect(explainError(new TypeError('a bug'))).toBeUndefined();
});
