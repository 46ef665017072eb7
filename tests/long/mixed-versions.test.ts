// A fleet in the middle of an upgrade. The release is built from this repository's history, so a shallow clone fails.
import { join } from 'node:path';
import { productPath } from '@evalfarm/shared';
import { beforeAll, expect, test } from 'vitest';
import { runProgram } from '../services/engine.ts';
import { freePort } from '../services/process.ts';
import { startFleet } from '../support/fleet.ts';
import { npm } from '../support/npm.ts';
import { commands, Project } from '../support/project.ts';
import { WORK, WORK_CHECKS } from '../support/work.ts';

const RELEASED_COMMIT = 'a1a9c7c';
const release = new Project().dir;
const PROGRAMS = { old: join(release, 'bin/evalfarm'), new: productPath('bin/evalfarm') };

beforeAll(async () => {
  await runProgram('git', ['archive', '-o', join(release, 'all.tar'), RELEASED_COMMIT], { cwd: productPath('.') });
  await runProgram('tar', ['xf', 'all.tar'], { cwd: release });
  await npm(release, 'ci');
});

// These four put each part, old and new, beside the other version of each other part.
test.each([
  { cli: 'old', scheduler: 'new', worker: 'old' },
  { cli: 'new', scheduler: 'old', worker: 'new' },
  { cli: 'old', scheduler: 'old', worker: 'new' },
  { cli: 'new', scheduler: 'new', worker: 'old' },
])(
  '$cli command line, $scheduler scheduler, $worker worker: a run and a regrade give the right scores',
  async (versions) => {
    const declared = {
      name: 'declared',
      prompt: commands(WORK),
      checks: { work: { file: 'work.txt', equals: 'work' } },
    };
    const project = new Project({ 'd.eval.json': JSON.stringify({ tests: [declared] }) });
    await project.suite({ name: 'in-code', prompt: commands(WORK), checks: WORK_CHECKS }).provider();
    project.program = PROGRAMS[versions.cli];

    const fleet = await startFleet(project);
    const start = (part, ...args) =>
      fleet.start(process.execPath, [PROGRAMS[versions[part]], part, '--redis', fleet.redisUrl(), ...args]);
    fleet.serverPort = await freePort();
    await start('scheduler', '--listen', String(fleet.serverPort)).waitForOutput('"scheduling"');
    await start('worker').waitForOutput('"joined"');
    project.env.EVALFARM_SERVER = fleet.server;

    const targets = [
      { agent: 'builtin', passed: 2, errors: 0 },
      { agent: 'nop', failed: 2, errors: 0 },
    ];
    expect(await project.json('run s d -a builtin -a nop -m a/m')).toMatchObject({ targets });
    expect((await project.json('show 1')).trace).toHaveLength(2);
    expect(await project.json('regrade')).toMatchObject({ targets, leftOut: [] });
  },
);

test('neither an old scheduler nor an old worker runs a variant without its instructions', async () => {
  const project = new Project().suite({ name: 't', prompt: commands(WORK), checks: WORK_CHECKS });
  await project.provider(undefined, { agents: { terse: { extends: 'builtin', instructions: 'Be brief.' } } });
  // A release refuses a config that has a variant, so it runs in a folder of its own.
  const theirs = await new Project().provider();
  const fleet = await startFleet(theirs);
  const startOld = (...args) => fleet.start(process.execPath, [PROGRAMS.old, ...args, '--redis', fleet.redisUrl()]);
  fleet.serverPort = await freePort();
  await startOld('scheduler', '--listen', String(fleet.serverPort)).waitForOutput('"scheduling"');
  const { stderr } = await project.output(`run s -a terse -m a/m --server ${fleet.server}`, { exitCode: 2 });
  expect(stderr).toContain('upgrade evalfarm there');

  const worker = startOld('worker', '--prefix', 'other');
  await worker.waitForOutput('"joined"');
  const run = project.start(`run s -a terse -m a/m --redis ${fleet.redisUrl()} --prefix other`);
  await worker.waitForOutput('too old for a job of format');
  run.child.kill('SIGINT');
  await run.done;
  expect(theirs.requests).toEqual([]);
});
