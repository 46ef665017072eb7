// A busy host costs time, never score. tests/load/ loads the whole machine.
import { availableParallelism } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { defaultImage, runProgram } from './services/engine.ts';
import { until } from './services/process.ts';
import { containersOf, docker } from './support/docker.ts';
import { commands, latch, obeysPrompt, Project, runIdIn, scores } from './support/project.ts';

const computes = (seconds) => `python3 -c 'import time\nwhile time.process_time() < ${seconds}: pass'`;

/** Leaves these containers about a fiftieth of a core for that long, beside one that keeps every core busy. */
async function starve(containers, seconds, onStarted) {
  const loops = `for i in $(seq ${2 * availableParallelism()}); do timeout ${seconds} sh -c 'while :; do :; done' & done; wait`;
  docker('update', '--cpu-shares', '20', ...containers);
  const load = docker('run', '-d', '--network', 'none', '--entrypoint', 'sh', defaultImage(), '-c', loops);
  onTestFinished(() => docker('rm', '-f', load));
  onStarted();
  await runProgram('docker', ['wait', load]);
  // Some of them may be gone by now.
  await runProgram('docker', ['update', '--cpu-shares', '1024', ...containers]).catch(() => {});
}

test("starvation counts against neither the agent's timeout nor a check's, and a loop or a sleep still times out", async () => {
  const finishes = { finishes: async ({ exec }) => (await exec('sh program')).exitCode === 0 };
  const one = (name, command, program) => ({
    name,
    prompt: commands(command),
    files: { program },
    // The model answers only once the starvation has begun, and that wait counts as the agent's time.
    limits: { timeout: '15s', checkTimeout: '2s' },
    checks: finishes,
  });
  const project = new Project().suite(
    one('slow-agent', computes(1), 'true'),
    one('slow-program', 'true', computes(0.5)),
    one('sleeping-agent', 'sleep 1000', 'sleep 1000'),
    one('looping-program', 'true', 'while :; do :; done'),
  );
  const starved = latch();
  await project.provider((request) => starved.opened.then(() => obeysPrompt(request)));
  const { output, exitsWith } = project.start('run s -m o/m --concurrency 16');
  const running = () => containersOf(runIdIn(output.stderr), 'status=running');
  await until(() => project.requests.length === 4 && running().length === 8);
  await starve(running(), 19, starved.open);
  await exitsWith(0);

  const trials = await project.trials();
  expect(trials.map((trial) => [trial.test, trial.ended, scores(trial).finishes, trial.attempts])).toEqual([
    ['slow-agent', 'end_turn', 1, 1],
    ['slow-program', 'end_turn', 1, 1],
    ['sleeping-agent', 'timeout', 0, 1],
    ['looping-program', 'end_turn', 0, 1],
  ]);
  // Otherwise the load was too light to show anything.
  expect(trials[0].durationMs).toBeGreaterThan(15_000);
});

test('paused and throttled models do not starve a healthy one', async () => {
  const throttled = Array.from({ length: 9 }, (_, index) => `busy${index}`);
  const project = new Project().suite({ name: 't', prompt: 'p', checks: { done: ({ answer }) => answer === 'Done.' } });
  await project.provider(({ model }) =>
    model === 'healthy' ? { text: 'Done.' } : { status: 429, headers: { 'retry-after': '300' } },
  );
  const models = [...throttled, 'healthy'].map((name) => `-m o/${name}`).join(' ');
  const { child, output, exitsWith } = project.start(`run s ${models} -n 4 --concurrency 2`);
  await until(() => output.stderr.includes('[4/40]'));
  child.kill('SIGINT');
  await exitsWith(3);
  const scored = (await project.trials()).filter(({ status }) => status !== 'pending');
  expect(scored.map(({ model, score }) => [model, score])).toEqual(Array(4).fill(['o/healthy', 1]));
});
