import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from './services/process.ts';
import { projectWithAnswers, startFleet } from './support/fleet.ts';
import { Project } from './support/project.ts';
import { startWebhook, WEBHOOK_SECRET } from './support/webhook.ts';
import { oneTest } from './support/work.ts';

/** With the mock provider's 100 tokens in, a call costs one dollar. */
const PRICES = { models: { 'o/m': { price: { input: 10_000, output: 0 } } } };

function filesWithSecret(folder) {
  return readdirSync(folder, { recursive: true }).filter(
    (path) => statSync(join(folder, path)).isFile() && readFileSync(join(folder, path)).includes(WEBHOOK_SECRET),
  );
}

test('a pause, a spent budget, the end and a failed gate are posted, and the URL is kept nowhere', async () => {
  const { url, messages, events } = await startWebhook();
  const project = new Project({ 'night.yaml': `suites: [s]\nnotify: \${TEAM_HOOK}` });
  project.suite(oneTest('t1'), oneTest('t2', { checks: { never: () => false } }));
  const outage = { status: 503, text: 'down <!channel>' };
  await project.provider(() => (messages.length === 0 ? outage : { text: 'Done.' }), PRICES);

  const flags = `-a direct -m o/m --concurrency 1 --budget 1 --name night --label team=a --notify ${url}`;
  const cut = await project.output(`run s ${flags}`, { exitCode: 3 });
  const [{ run }] = await project.trials();
  const about = { run, name: 'night', labels: { team: 'a' } };
  expect(messages).toMatchObject([
    { ...about, event: 'model_paused', pauses: [{ model: 'o/m', reason: expect.stringContaining('down <!channel>') }] },
    { ...about, event: 'budget_spent', state: 'stopped', stopCause: 'budget', budgetUsd: 1, spentUsd: 1, pending: 1 },
  ]);
  expect(messages[0].text).toContain('down &lt;!channel&gt;');
  expect(messages[1].text).toContain(`Run night (${run}) was stopped by its budget`);
  expect(cut.stdout).toContain(`resume ${run} --concurrency 1 --notify <its URL>`);
  expect(cut.stdout + cut.stderr).not.toContain(WEBHOOK_SECRET);

  await project.output('resume --budget 9 --min-score 0.9', { exitCode: 1, env: { EVALFARM_NOTIFY: url } });
  expect(messages.slice(2)).toMatchObject([
    { ...about, event: 'run_ended', state: 'finished', passed: 1, failed: 1, targets: [{ model: 'o/m', score: 0.5 }] },
    { ...about, event: 'gate_failed', gates: [{ gate: 'min-score', model: 'o/m', verdict: 'fail' }] },
  ]);
  expect(messages[2].text).toBe(
    `Run night (${run}) finished: 1 of 2 trials passed, 1 failed, cost $2.00\n• direct o/m: score 0.50, 1/2 passed`,
  );

  await project.output('resume --min-score 0.9 --no-notify', { exitCode: 1, env: { EVALFARM_NOTIFY: url } });
  const regrade = await project.json(`regrade --notify=${url}`);
  const fromFile = await project.json('run -f night.yaml -a nop --first 1 --min-score 0', { env: { TEAM_HOOK: url } });
  expect(events().slice(4)).toEqual(['run_ended', 'run_ended']);
  expect(messages.slice(4)).toMatchObject([{ run: regrade.run }, { run: fromFile.run }]);
  expect(filesWithSecret(project.dir)).toEqual([]);
});

test('an interrupted run is posted, and a webhook that never answers changes neither its report nor its exit code', async () => {
  const { url, tries } = await startWebhook(() => 'hang');
  const { project, callsFor } = await projectWithAnswers(['t'], ['t']);
  const running = project.start(`run s -a direct -m o/m --json --store other --notify ${url}`);
  await until(() => callsFor('t') === 1);
  running.child.kill('SIGINT');
  const { stdout, stderr } = await running.exitsWith(3);
  expect(JSON.parse(stdout)).toMatchObject({ pending: 1 });
  expect(tries[0].message).toMatchObject({ event: 'run_ended', state: 'stopped', stopCause: 'interrupted' });
  expect(tries[0].message.text).toMatch(/evalfarm resume \S+ --store &lt;its folder&gt;$/);
  expect(stderr).toContain('was not delivered: there was no answer in time');
  expect(stderr).not.toContain(WEBHOOK_SECRET);
});

test.each([
  ['run s -a nop --dry-run --notify 127.0.0.1:9/SECRET', '--notify: expected an http:// or https:// URL'],
  ['scheduler --redis redis://127.0.0.1:9 --notify ftp://127.0.0.1:9/SECRET', '--notify: expected an http://'],
  ['report --notify=http://127.0.0.1:9/SECRET', 'unknown option'],
])('"%s" is refused, without showing the URL', async (args, words) => {
  const { stderr } = await new Project().suite(oneTest()).output(args, { exitCode: 2 });
  expect(stderr).toContain(words);
  expect(stderr).not.toContain('SECRET');
});

test('a scheduler posts for a client that has left, across its restarts, and for all runs to its own webhook', async () => {
  let isDown = true;
  const [own, shared] = [await startWebhook(() => isDown && { status: 503 }), await startWebhook()];
  const { project, heldCalls, callsFor } = await projectWithAnswers(['t'], ['t']);
  const fleet = await startFleet(project);
  const store = join(project.dir, '.evalfarm/store');
  const schedulers = [await fleet.startScheduler()];
  await fleet.startWorker();
  const run = await fleet.submit(`s -a direct -m o/m --notify ${own.url}`);
  await until(() => callsFor('t') === 1);
  expect(filesWithSecret(store)).toEqual([`notify/${run}`]);
  expect(statSync(join(store, 'notify', run)).mode & 0o777).toBe(0o600);

  // The first is killed before the run's end, and the second is stopped while the webhook refuses that end.
  await fleet.scheduler.kill();
  heldCalls.open();
  schedulers.push(await fleet.startScheduler());
  await fleet.scheduler.waitForOutput('is tried again: HTTP 503');
  expect(await fleet.scheduler.kill('SIGTERM')).toBe(0);
  isDown = false;
  schedulers.push(await fleet.startScheduler([], { EVALFARM_NOTIFY: shared.url }));
  await until(() => readdirSync(join(store, 'notify')).length === 0);
  for (const { messages } of [own, shared]) expect(messages).toMatchObject([{ event: 'run_ended', run, passed: 1 }]);

  // A client that waits posts its gate, and leaves the end to the scheduler.
  const env = { EVALFARM_SERVER: fleet.server };
  await project.output(`run s -a nop --min-score 1 --notify ${own.url}`, { exitCode: 1, env });
  const plain = await fleet.submit('s -a direct -m o/m');
  await until(() => shared.messages.at(-1).run === plain && readdirSync(join(store, 'notify')).length === 0);
  expect(own.events().slice(1).sort()).toEqual(['gate_failed', 'run_ended']);
  expect(shared.events()).toEqual(['run_ended', 'run_ended', 'run_ended']);
  expect(schedulers.map(({ stderr }) => stderr).join()).not.toContain(WEBHOOK_SECRET);
  expect(filesWithSecret(project.dir)).toEqual([]);
});

test('a scheduler posts a pause, and a cancelled run', async () => {
  const { url, messages } = await startWebhook();
  const project = await new Project()
    .suite(oneTest())
    .provider(() => ({ status: 429, headers: { 'retry-after': '300' } }));
  const fleet = await startFleet(project);
  await fleet.startScheduler(['--notify', url]);
  await fleet.startWorker();
  const run = await fleet.submit(`s -a direct -m o/m --notify ${url}`);
  await until(() => messages.length > 0);
  await project.output(`cancel --server ${fleet.server}`);
  await until(() => readdirSync(join(project.dir, '.evalfarm/store/notify')).length === 0);
  expect(messages).toMatchObject([
    { event: 'model_paused', run },
    { event: 'run_ended', run, state: 'cancelled', cancelled: 1 },
  ]);
});
