import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from './services/process.ts';
import { agentsOf, containersOf } from './support/docker.ts';
import { pick, projectWithAnswers } from './support/fleet.ts';
import { descendants, isAlive } from './support/processes.ts';
import { latch, Project, runIdIn } from './support/project.ts';

const PRICE_OF_A_CALL = (100 * 1 + 20 * 10) / 1e6;

/** Six trials, of which the mock provider lets three finish and holds three in their second call. */
async function runHalfway() {
  const names = ['t1', 't2', 't3', 't4', 't5', 't6'];
  const project = new Project().suite(
    ...names.map((name) => ({ name, prompt: name, checks: { done: ({ answer }) => answer === 'done' } })),
  );
  const heldCalls = latch();
  const script = async ({ prompt, toolResults }) => {
    if (toolResults === 0) return { toolCalls: [{ name: 'bash', arguments: { command: 'true' } }] };
    if (prompt > 't3') await heldCalls.opened;
    return { text: 'done' };
  };
  await project.provider(script, { models: { 'o/m': { price: { input: 1, output: 10 } } } });
  const temporary = join(project.dir, 'tmp');
  mkdirSync(temporary);
  const running = project.start('run s -m o/m --concurrency 3', { TMPDIR: temporary });
  await until(() => project.requests.length === 12 && running.output.stderr.includes('[3/6]'));
  await until(async () => (await project.json('report', { exitCode: 3 })).costUsd > 8.5 * PRICE_OF_A_CALL);
  return {
    project,
    heldCalls,
    temporary,
    ...running,
    run: runIdIn(running.output.stderr),
    family: descendants(running.child.pid),
  };
}

async function expectEachCountedOnce(project) {
  const trials = await project.trials();
  expect(trials.map(({ test, score, attempts }) => [test, score, attempts])).toEqual([
    ['t1', 1, 1],
    ['t2', 1, 1],
    ['t3', 1, 1],
    ['t4', 1, 2],
    ['t5', 1, 2],
    ['t6', 1, 2],
  ]);
  expect(project.requests.filter(({ prompt }) => prompt <= 't3')).toHaveLength(6);
  // What the stopped attempts spent still counts: one call, and an estimate for the next if the worker lived to give it.
  expect(trials[5].costUsd).toBeGreaterThan(2.99 * PRICE_OF_A_CALL);
}

test('kill -9 halfway leaves nothing behind, and resume runs only what was not committed', async () => {
  const { project, heldCalls, child, run, family, temporary } = await runHalfway();
  expect(family.map(({ command }) => command).join()).toMatch(/local-farm.*(redis|valkey)-server/s);
  expect(agentsOf(run, 'status=running')).toHaveLength(3);

  child.kill('SIGKILL');
  await until(() => !family.some(({ pid }) => isAlive(pid)));
  expect(containersOf(run)).toEqual([]);
  expect(readdirSync(temporary)).toEqual([]);
  expect(await project.json('report', { exitCode: 3 })).toMatchObject({ passed: 3, pending: 3 });
  expect(await project.json('status')).toMatchObject({ state: 'stopped', stopCause: 'killed' });

  heldCalls.open();
  expect(await project.cli('resume')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/total=6 passed=6 failed=0 pass_rate=1.00\n$/),
  });
  await expectEachCountedOnce(project);
});

test('Ctrl-C stops cleanly and says how to resume, and no second process can drive the run meanwhile', async () => {
  const { project, heldCalls, child, done, run, family } = await runHalfway();
  expect(await project.cli('resume')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Another evalfarm is working on'),
  });

  child.kill('SIGINT');
  expect(await done).toMatchObject({
    code: 3,
    stdout: expect.stringContaining(`evalfarm resume ${run} --concurrency 3`),
  });
  expect(family.filter(({ pid }) => isAlive(pid))).toEqual([]);
  expect(containersOf(run)).toEqual([]);

  expect((await project.output('status')).stdout).toContain(`Run ${run} is stopped by an interrupt:`);

  // The plan is in the store, so the suite is not needed.
  project.write({ 's.eval.ts': 'no longer a suite' });
  heldCalls.open();
  expect((await project.cli(`resume ${run}`)).code).toBe(0);
  await expectEachCountedOnce(project);
});

test.each([
  ['worker', /local-farm/],
  ['Redis', /^\S*(redis|valkey)-server/],
])('a run finishes by itself when its %s is killed', async (_part, pattern) => {
  const { project, heldCalls, done, output, run, family } = await runHalfway();
  process.kill(family.find(({ command }) => pattern.test(command)).pid, 'SIGKILL');
  await until(() => output.stderr.includes('Starting another'));
  heldCalls.open();
  expect((await done).code).toBe(0);
  await expectEachCountedOnce(project);
  expect(containersOf(run)).toEqual([]);
  expect(family.filter(({ pid }) => isAlive(pid))).toEqual([]);
  expect(existsSync(join(project.dir, '.evalfarm/store/.gitignore'))).toBe(true);
});

test('cancel stops a run on one machine too', async () => {
  const { project, callsFor } = await projectWithAnswers(['t1', 't2'], ['t2']);
  const { done, output } = project.start('run s -m o/m --concurrency 1');
  await until(() => callsFor('t2') === 1 && output.stderr.includes('[1/2]'));
  await project.output('cancel');
  expect((await done).code).toBe(3);
  expect(containersOf(runIdIn(output.stderr), 'status=running')).toEqual([]);
  expect(pick(await project.trials(), 'status')).toEqual([['scored'], ['cancelled']]);
});
