import { expect, test } from 'vitest';
import { docker } from './support/docker.ts';
import { Repository } from './support/repository.ts';

test("install runs once for a repository's manifests, and its work reaches the agent and the checks", async () => {
  const repository = new Repository();
  const packages = {
    '': { workspaces: ['tool'] },
    'node_modules/tool': { resolved: 'tool', link: true },
    tool: { version: '1.0.0', bin: { tool: 'cli.js' } },
  };
  repository.write({ 'tool/cli.js': "#!/usr/bin/env node\nrequire('./index.js')" }).git('init', '-q', '-b', 'main');
  repository.git('add', '--chmod=+x', 'tool/cli.js');
  const first = repository.commit({
    '.gitignore': 'node_modules\n',
    'package.json': JSON.stringify({ workspaces: ['tool'], scripts: { prepare: 'node scripts/build.js' } }),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
    'scripts/build.js': '',
    'tool/package.json': JSON.stringify({ name: 'tool', ...packages.tool }),
    'tool/index.js': 'console.log(1)',
  });
  const second = repository.commit({ 'tool/index.js': 'console.log(2)' });
  const flags = `--offline --no-audit --no-fund # ${Date.now()}`;
  const at = (name, commit, printed, more) => ({
    name,
    repository: '.',
    commit,
    install: `npm ci --ignore-scripts ${flags}`,
    prompt: 'p',
    solutions: {
      reference: 'seen=$(git status --short; git log --format=%s; node_modules/.bin/tool); echo $seen > seen',
    },
    checks: {
      agent: { file: 'seen', equals: `Initial commit ${printed}` },
      checks: { run: 'node_modules/.bin/tool; git status --short', lines: [printed, '?? seen'] },
    },
    ...more,
  });
  const tests = [
    at('first', first, '1'),
    at('second', second, '2'),
    at('builds', first, '1', { install: `npm ci ${flags}` }),
    at('told', first, '1', { install: `npm ci ${flags}`, installFiles: ['scripts'] }),
  ];
  repository.write({ 's.eval.json': JSON.stringify({ tests }) });
  const { stderr } = await repository.shortenTimers('trialRetry').output('run s -a reference', { exitCode: 3 });
  const trials = Object.fromEntries((await repository.trials()).map((trial) => [trial.test, trial]));
  expect([trials.first, trials.second, trials.told].map(({ checks }) => checks.map(({ reason }) => reason))).toEqual(
    Array(3).fill([null, null]),
  );
  expect([trials.first.score, trials.second.score, trials.told.score]).toEqual([1, 1, 1]);
  expect(trials.builds.error.message).toMatch(
    /not scripts\/build.js. List what it needs in "installFiles".*exited with 1/,
  );
  const images = stderr.match(/(?<=install script for the image )[^\s;]+/g);
  expect(images).toHaveLength(3);

  // Otherwise every container would copy the dependencies, to change their owner.
  const find = [
    'run',
    '--rm',
    '--network=none',
    '--entrypoint=find',
    trials.first.image,
    '/workspace',
    '!',
    '-uid',
    '1000',
  ];
  expect(docker(...find)).toBe('');
});

test('validate and run warn of an ignored .env, and validate names a patch that fails in the container', async () => {
  const repository = new Repository();
  repository.commit({ '.gitignore': '.env\n' });
  const patch = (from) => `--- a/f\n+++ b/f\n@@ -1 +1 @@\n-${from}\n+2\n`;
  repository.write({
    't/eval.json': JSON.stringify({ prompt: 'p', setup: 'echo 1 > f', checks: { c: { file: 'f', equals: 2 } } }),
    't/files/.env': 'KEY=1',
    't/solutions/reference.patch': patch(1),
    't/solutions/wrong/stale.patch': patch(0),
  });
  const warning = 't/files gives the agent, and so its model, what looks like a secret: .env.';
  const { stdout, stderr } = await repository.output('validate t -n 1 --json', { exitCode: 1 });
  expect(JSON.parse(stdout).tests[0].problems).toEqual([expect.stringMatching(/stale.patch does not apply$/)]);
  expect(stderr).toContain(warning);
  expect((await repository.output('validate t --static')).stderr).toContain(warning);
  const dryRun = await repository.output('run t -a nop --dry-run');
  expect(dryRun.stdout + dryRun.stderr).toContain(warning);
});
