import { expect, test } from 'vitest';
import { openPage, rowsOf, startView, violationsIn } from './support/pages.ts';
import { error, ScriptedStore, target } from './support/scripted-store.ts';

test('a half-finished cell says so', async () => {
  const project = new ScriptedStore();
  const plan = await project.plan({ half: {}, whole: {} }, [target('m')], 2);
  const { id } = project.run(plan, ({ test, repeat }) => (test === 'whole' || repeat === 1 ? 1 : undefined));
  const page = await openPage(`${(await startView(project)).url}#/runs/${id}/tests`);
  const scores = async () => (await rowsOf(page, 'Tests by targets')).map((row) => row[1]);
  expect(await scores()).toEqual(['1.00…', '1.00']);
  await project.output('cancel');
  await page.getByRole('link', { name: /^half, .*1 of 1 passed, 1 cancelled$/ }).waitFor();
  expect(await scores()).toEqual(['1.00…', '1.00']);
});

test('Trends counts the runs with no score, marks a regressed target, and draws no empty chart', async () => {
  const project = new ScriptedStore();
  const plan = await project.plan({ t: {} }, [target('falls'), target('down'), target('steady')], 6);
  for (const score of [1, 1, 0, 0, error('provider')])
    project.run(plan, ({ model }) => ({ falls: score, down: error('provider'), steady: 1 })[model]);
  const page = await openPage(`${(await startView(project)).url}#/trends`);
  await page.getByText('a test regressed').waitFor();
  const rows = await rowsOf(page, 'Targets');
  expect(rows.map((row) => [row[0], row.at(-1)])).toEqual([
    ['a steady', '5'],
    [expect.stringMatching(/^a falls .*a test regressed$/), '4 of 5'],
    ['a down', '0 of 5'],
  ]);
  await page.getByText('a falls has no score in 1 of its 5 runs.').waitFor();
  expect(await violationsIn(page)).toEqual([]);

  await page.getByRole('link', { name: 'a down' }).click();
  await page.getByText('There is no score to draw.').waitFor();
  await page.getByText('a down has no score in 5 of its 5 runs.').waitFor();
  expect(await page.getByText('Tests that moved').count()).toBe(0);
});

test('a run of only errors does not look like a success', async () => {
  const project = new ScriptedStore();
  const plan = await project.plan({ a: {}, b: {} });
  project.run(plan, ({ test }) => (test === 'a' ? 1 : error('worker')));
  project.run(plan, () => error('worker'));
  expect((await project.output('runs')).stdout).toMatch(/finished with only errors.*\n.*finished with 1 error /);
  expect(await project.json('status')).toMatchObject({ state: 'finished', stopCause: null });
  const page = await openPage((await startView(project)).url);
  expect((await rowsOf(page, 'Runs')).map((row) => row[1])).toEqual([
    '! finished with only errors',
    '! finished with 1 error',
  ]);
});

test("the report and the page give the same advice for a spent budget and a rejected key, with the user's store", async () => {
  const project = new ScriptedStore();
  const rejected = error('provider', 'o answered HTTP 401: No. (the key is from MY_KEY)');
  const { id } = project.run(
    await project.plan({ a: {}, b: {} }),
    ({ test }) => (test === 'a' ? rejected : undefined),
    2,
  );
  project.store.sql('UPDATE runs SET budget_usd = 2').run();
  const [store, budget] = ["--store './.evalfarm/store'", '--budget <a higher total>'];
  const mendKey = 'A provider rejected its key. First mend MY_KEY, wherever the workers run.';
  const finish = `The budget of $2.00 is spent, with 1 trial to go. To finish: evalfarm resume ${id}`;
  const retry = `To retry the errors: evalfarm resume ${id}`;
  expect((await project.output('report --store ./.evalfarm/store', { exitCode: 3 })).stdout).toContain(
    `${mendKey}\n${retry} ${store} --retry-errors ${budget}\n${finish} ${store} ${budget}\n`,
  );

  const { url } = await startView(project, {}, '0 --store ./.evalfarm/store');
  const page = await openPage(`${url}#/runs/${id}`);
  for (const text of [mendKey, `${retry} --retry-errors ${budget} ${store}`, `${finish} ${budget} ${store}`])
    await page.getByText(text).waitFor();
  expect(await page.getByRole('status').innerText()).toBe('stopped by its budget');
  expect(await violationsIn(page)).toEqual([]);
});

test('a run that is going on is not told to resume', async () => {
  const project = new ScriptedStore();
  const { id } = project.run(await project.plan({ t: {} }), () => undefined);
  using _lock = project.store.locks.lockRun(id);
  const { stdout } = await project.output('report', { exitCode: 3 });
  expect(stdout).toContain(`The run is going on, with 1 trial to go. To see how it goes: evalfarm status ${id}\n`);
  expect(stdout).not.toContain('resume');
});

test("an error's page follows its retry, and a cancelled trial's says why it has no trace", async () => {
  const project = new ScriptedStore();
  const run = project.run(await project.plan({ a: {}, b: {} }), ({ test }) =>
    test === 'a' ? error('worker') : undefined,
  );
  await project.output('cancel');
  const { url } = await startView(project);
  await (await openPage(`${url}#/trials/${run.id}.2`)).getByText('The trial was cancelled before it began.').waitFor();
  const page = await openPage(`${url}#/trials/${run.id}.1`);
  await page.getByRole('heading', { name: /error/ }).waitFor();
  project.finish(run, () => 1, 0);
  await page.getByRole('heading', { name: /passed/ }).waitFor();
});
