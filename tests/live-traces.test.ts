import { join } from 'node:path';
import { saveAttempt, saveTracePiece } from '@evalfarm/results';
import { DEFAULT_LIMITS, emptyLiveTrace, emptyResult, RedisKeys } from '@evalfarm/shared';
import * as api from 'evalfarm/api';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TraceSender } from '../packages/worker/src/fleet/trace-sender.ts';
import { until } from './services/process.ts';
import { expireWorker, startFleet } from './support/fleet.ts';
import { openPage, rowsOf, startView, violationsIn } from './support/pages.ts';
import { commands, KEY, latch, obeysPrompt, Project } from './support/project.ts';
import { error, ScriptedStore } from './support/scripted-store.ts';
import { searchableStore } from './support/search.ts';

vi.hoisted(() => vi.stubEnv('EVALFARM_TEST_TIMERS', 'liveTrace=20'));

const PROMPT = commands('echo one-$((1+1))', 'echo two-$((2+2))');

/** The model runs two commands and says "Done". Its reply after N commands is held until `replies[N]` is opened. */
async function steppedProject() {
  const replies = [latch(), latch(), latch()];
  for (const { open } of replies) onTestFinished(open);
  const project = new Project().suite({ name: 't', prompt: PROMPT, checks: { done: () => true } });
  await project.provider(async (request) => {
    if (request.prompt !== PROMPT) return { text: 'Hello' };
    await replies[request.toolResults ?? 0].opened;
    return { ...obeysPrompt(request), text: request.toolResults === 2 ? 'Done' : `<b>My key is ${KEY}` };
  });
  return { project, replies };
}

test('a running trial is followed turn by turn, in a browser and a terminal, and again when it is rerun', async () => {
  const { project, replies } = await steppedProject();
  const run = project.start('run s -m o/m');
  await until(() => project.requests.some(({ prompt }) => prompt === PROMPT));
  const follower = project.start('show 1 --follow');
  const { url } = await startView(project);
  const { run: id } = await project.trial(1);
  const page = await openPage(`${url}#/runs/${id}/trials`);
  expect((await rowsOf(page, 'Trials'))[0]).toContain('● running');
  await page.getByRole('link', { name: '#1' }).click();
  await page.evaluate(() => Object.assign(globalThis, { isSamePage: true }));
  const card = (title) => page.getByRole('article').filter({ has: page.getByRole('heading', { name: title }) });
  const untilBadge = (word) => page.getByRole('heading', { level: 1, name: word }).waitFor();

  await untilBadge('running');
  await card('Sent to the model').getByText(PROMPT).waitFor();
  await until(() => follower.output.stdout.includes('Sent to the model'));

  replies[0].open();
  await card('Turn 1').getByText('one-2').waitFor();
  await until(() => follower.output.stdout.includes('one-2'));
  expect(await card('Turn 2').count()).toBe(0);
  expect(await project.json('show 1')).toMatchObject({
    ...{ status: 'pending', state: 'running', inProgress: true, turns: 1, history: [{ state: 'running' }] },
    trace: [{ text: '<b>My key is [key]', toolCalls: [{ arguments: { command: 'echo one-$((1+1))' } }] }],
    unanswered: [{ role: 'tool', text: expect.stringContaining('one-2') }],
  });
  expect(searchableStore(project)).toContain('My key is [key]');
  expect(searchableStore(project)).not.toContain(KEY);

  replies[1].open();
  await card('Turn 2').getByText('two-4').waitFor();
  expect(await violationsIn(page)).toEqual([]);

  replies[2].open();
  await untilBadge('passed');
  await card('Turn 3').getByText('Done').waitFor();
  await run.exitsWith(0);
  const { stdout } = await follower.exitsWith(0);
  expect(stdout.match(/status +\w+|Turn \d|one-2|two-4|✓ done/g).map((text) => text.replace(/ +/, ' '))).toEqual([
    ...['status running', 'Turn 1', 'one-2', 'Turn 2', 'two-4', 'Turn 3'],
    ...['status scored', '✓ done'],
  ]);

  replies[1] = latch();
  const rerun = project.start('rerun 1 --json');
  await untilBadge('running');
  await card('Turn 1').getByText('one-2').waitFor();
  expect((await rowsOf(page, 'Attempts')).map((row) => row.at(-1))).toEqual(['scored 1.00', 'running']);
  expect(await page.evaluate(() => globalThis.isSamePage)).toBe(true);

  // Nothing is left that could say that the attempt is lost.
  rerun.child.kill('SIGKILL');
  await untilBadge('cut off');
  await page.getByText('This attempt was cut off, since its worker or its scheduler has gone.').waitFor();
  expect(await project.trial(1)).toMatchObject({ state: 'cut-off', inProgress: false, score: null, turns: 1 });
});

test("in a fleet, a killed worker's turns are kept, and one trial is followed, cancelled and rerun through the server", async () => {
  const { project, replies } = await steppedProject();
  project.shortenTimers('lostJobGrace', 'liveTrace');
  const fleet = await startFleet(project);
  await fleet.startScheduler(['--store', 'theirs']);
  const env = { EVALFARM_SERVER: fleet.server };
  const trial = async (path) => JSON.parse(await fleet.get(`/api/trials/${path}`));
  const worker = await fleet.startWorker(['--slots', '1']);
  await fleet.submit('s -m o/m -n 2');
  const follower = project.start('show 1 --follow', env);
  replies[0].open();
  await until(() => follower.output.stdout.includes('one-2'));

  await worker.kill();
  await expireWorker(fleet, worker);
  await until(async () => (await trial(1)).history[0].state === 'lost');
  expect((await project.output('show 1', { env })).stdout).toMatch(
    /status +cut off, since its worker was lost.*one-2/s,
  );

  await fleet.startWorker(['--slots', '2']);
  const isAtTurn1 = ({ state, trace }) => state === 'running' && trace.length === 1;
  await until(async () => isAtTurn1(await trial(1)) && isAtTurn1(await trial(2)));
  await until(async () => (await fleet.status()).runningTrials.length === 2);
  expect((await project.output('status', { env })).stdout).toContain('Running trials: 1, 2. To watch one');
  expect(await project.json('cancel --trial 1', { env })).toMatchObject({ cancelled: 1 });
  expect((await follower.exitsWith(0)).stdout).toMatch(
    /Attempt 1: cut off, since its worker was lost.*Attempt 2, on .*Attempt 2: cut off, since the trial was cancelled/s,
  );
  expect(await trial(1)).toMatchObject({ state: 'cancelled', turns: 1 });
  expect(await trial(2)).toMatchObject({ state: 'running' });

  // This command only writes to the store, where the process that schedules the run sees it.
  const restart = project.start('rerun 2 --store theirs');
  await until(async () => (await trial(2)).history.map(({ state }) => state).join() === 'ended,running');
  for (const { open } of replies) open();
  expect((await restart.exitsWith(0)).stdout).toMatch(/status +scored.*cut off, since the trial was rerun/s);
  expect((await fleet.trials()).map(({ status }) => status)).toEqual(['cancelled', 'scored']);
  expect(await project.json('rerun 1', { env })).toMatchObject({ state: 'scored', attempts: 3, turns: 3 });
  expect(await trial(2)).toMatchObject({ attempts: 2 });
  expect(await trial('1?attempt=1')).toMatchObject({ turns: 1, unanswered: [{ role: 'tool' }] });
  expect(await fleet.redisCli('keys', 'evalfarm:trace-*')).toBe('');
});

test('pieces travel in a bundle, and go with their run or when the whole trace arrives', async () => {
  const [sender, receiver] = [new ScriptedStore(), new ScriptedStore()];
  const trial = `${sender.run(await sender.plan({ t: {} }), () => undefined).id}.1`;
  const unanswered = [{ role: 'user', text: 'p' }];
  const changes = { unanswered: { from: 0, items: unanswered } };
  const piece = { trial, attempt: 'a', worker: 'w', startedAt: 1, seq: 0, changes };
  const piecesIn = ({ store }) => store.sql('SELECT count(*) FROM trace_pieces').pluck().get();
  saveTracePiece(sender.store, piece);
  saveTracePiece(sender.store, piece);
  const out = join(sender.dir, 'r.evalfarm');
  await api.exportRun({ cwd: sender.dir, out });
  await api.importResults(out, { cwd: receiver.dir });
  expect(await receiver.trial(trial)).toMatchObject({ state: 'cut-off', unanswered });
  await api.deleteRuns(['latest'], { cwd: receiver.dir });
  expect([piecesIn(sender), piecesIn(receiver)]).toEqual([1, 0]);

  saveAttempt(sender.store, trial, { ...emptyResult('w', DEFAULT_LIMITS, error('sandbox')), attempt: 'a', trace: 'h' });
  saveTracePiece(sender.store, { ...piece, seq: 1 });
  expect(piecesIn(sender)).toBe(0);
});

test('pieces stay within their budget, and what did not fit is sent once there is room', async () => {
  const fleet = await startFleet(new Project());
  const [redis, keys] = [new Redis(fleet.redisUrl()), new RedisKeys('p')];
  onTestFinished(() => redis.disconnect());
  const trace = emptyLiveTrace();
  let reads = 0;
  const texts = async () =>
    (await redis.lrange(keys.tracePieces, 0, -1)).map((json) =>
      JSON.parse(json).changes.unanswered.items.map(({ text }) => text[0]),
    );
  const add = (letter) => trace.unanswered.push({ role: 'user', text: letter.repeat(600) });
  await redis.hset(keys.farm, 'trace-budget', 1000);
  using _sender = new TraceSender(redis, keys, { trial: 't', attempt: 'a', worker: 'w', startedAt: 1 }, () => {
    reads++;
    return trace;
  });
  add('a');
  await until(async () => (await texts()).length === 1);
  add('b');
  add('c');
  const readsBefore = reads;
  await until(() => reads > readsBefore + 1);
  expect(await texts()).toEqual([['a']]);

  await redis.hset(keys.farm, 'trace-budget', 3000);
  await until(async () => (await texts()).length === 2);
  expect(await texts()).toEqual([['a'], ['b', 'c']]);
});
