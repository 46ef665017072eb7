// Overriding from the dashboard, and who may.
import { connect } from '@evalfarm/api';
import { StoreResults } from '@evalfarm/results';
import { expect, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { openPage, rowsOf, startView, violationsIn } from './support/pages.ts';
import { ScriptedStore, scored } from './support/scripted-store.ts';

const TOKEN = 'a-token-of-sixteen-or-more';
const REQUEST = { score: 1, reason: 'right', by: 'tester' };
const MARKUP = '<img src=x onerror=alert(1)> is fine';

async function twoTests() {
  const project = new ScriptedStore();
  const checks = [
    { name: 'format', weight: 1, score: 0, reason: 'expected 12, got 12.0' },
    { name: 'sum', weight: 3, score: 1, reason: null },
  ];
  const { id } = project.run(await project.plan({ a: {}, b: {} }), ({ test }) =>
    test === 'a' ? scored(0.75, { checks }) : 0,
  );
  return { project, id, results: new StoreResults(project.store) };
}

async function decide(page, opener, action, reason) {
  await page.getByText(opener, { exact: true }).click();
  await page.getByLabel('Reason').fill(reason);
  await page.getByLabel('Your name').fill('tester');
  await page.getByRole('button', { name: action, exact: true }).click();
}

function put(url, headers) {
  return fetch(`${url}api/trials/1/override`, { method: 'PUT', body: JSON.stringify(REQUEST), headers });
}

test('a person overrides a check and sets a test aside, sees both on the leaderboard, and undoes them', async () => {
  const { project, id, results } = await twoTests();
  const { url } = await startView(project);
  const page = await openPage(`${url}#/trials/${id}.1`);
  await page.getByText('Override a verdict').click();
  await page.getByLabel('Verdict of').selectOption({ label: '✗ format' });
  await page.getByLabel('Reason').fill(' ');
  await page.getByRole('button', { name: 'Override', exact: true }).click();
  await page.getByRole('alert').getByText('Give a reason.', { exact: true }).waitFor();
  expect(await violationsIn(page)).toEqual([]);
  await page.getByText('Override a verdict').click();
  await decide(page, 'Override a verdict', 'Override', MARKUP);
  await page.getByText('the check "format": 0.00 → 1.00').waitFor();
  await page.getByText('1.00, and 0.75 without overrides').waitFor();
  expect(await results.trial('1')).toMatchObject({
    passed: true,
    overrides: [{ check: 'format', reason: MARKUP, by: 'tester' }],
  });
  expect(await violationsIn(page)).toEqual([]);

  await page.goto(`${url}#/runs/${id}/tests/checks?test=b`);
  await decide(page, 'Set this test aside', 'Set aside', 'ambiguous');
  await page.getByText('This test is set aside').waitFor();
  expect(await violationsIn(page)).toEqual([]);

  await page.getByRole('link', { name: 'Overview' }).click();
  await page.getByText('1 test is set aside').waitFor();
  expect((await rowsOf(page, 'Leaderboard'))[0]).toEqual(expect.arrayContaining(['1.00', '0.38', '1/1']));
  await page.getByText(MARKUP).waitFor();
  expect(await violationsIn(page)).toEqual([]);

  await page.getByRole('link', { name: 'b', exact: true }).click();
  await page.getByRole('button', { name: 'Count it again' }).click();
  await page.getByText('Set this test aside').waitFor();
  await page.goto(`${url}#/trials/${id}.1`);
  await page.getByRole('button', { name: 'Undo' }).click();
  await page.getByRole('heading', { name: /failed/ }).waitFor();
  expect(await results.overrides()).toMatchObject({ trials: [], setAside: [] });

  expect((await put(url, { origin: 'http://other.example' })).status).toBe(403);
  expect((await results.trial('1')).overrides).toBeUndefined();
});

test('a dashboard with a token only reads, and shows the command', async () => {
  const { project, id, results } = await twoTests();
  const { url } = await startView(project, { EVALFARM_TOKEN: TOKEN });
  expect((await put(url, { authorization: `Bearer ${TOKEN}` })).status).toBe(404);
  expect((await put((await startView(project, {}, '0 --no-overrides')).url)).status).toBe(404);
  expect((await results.trial('1')).overrides).toBeUndefined();
  const page = await openPage(`${url}#/trials/${id}.1`, { httpCredentials: { username: 'any', password: TOKEN } });
  await page.getByText(`evalfarm override ${id}.1 --pass --reason`).waitFor();
  await page.getByText(`evalfarm shell ${id}.1`).waitFor();
  expect(await page.locator('form').count()).toBe(0);
});

test("with --overrides, a form asks for the token, and the browser's password is not enough", async () => {
  const { project, id, results } = await twoTests();
  const { url } = await startView(project, { EVALFARM_TOKEN: TOKEN }, '0 --overrides');
  expect((await put(url, { authorization: `Basic ${btoa(`any:${TOKEN}`)}` })).status).toBe(401);
  const page = await openPage(`${url}#/trials/${id}.2`, { httpCredentials: { username: 'any', password: TOKEN } });
  await decide(page, 'Override a verdict', 'Override', 'right');
  const enter = async (token) => {
    await page.getByLabel("The server's token").fill(token);
    await page.keyboard.press('Enter');
  };
  await enter('a-wrong-token');
  await page.getByText('The token is wrong.').waitFor();
  expect((await results.overrides()).trials).toEqual([]);
  await enter(TOKEN);
  await page.getByText('the whole trial: 0.00 → 1.00').waitFor();
  await page.getByRole('button', { name: 'Undo' }).click();
  await page.getByRole('heading', { name: /failed/ }).waitFor();
});

test('a published page shows an override, and the command that undoes it', async () => {
  const { project, id, results } = await twoTests();
  await results.override('1', REQUEST);
  await project.output('export --traces --out board.html');
  const page = await openPage(`file://${project.dir}/board.html#/trials/${id}.1`);
  await page.getByText('the whole trial: 0.75 → 1.00').waitFor();
  await page.getByText(`evalfarm override ${id}.1 --undo`).waitFor();
});

test('a scheduler takes overrides from the command line, and reruns and cancels a trial from its page', async () => {
  const { project, id, results } = await twoTests();
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  const remote = (args) => project.json(`${args} --server ${fleet.server} --store none`);
  expect(await remote('override 1 --check format --pass --reason right')).toMatchObject({ score: 1 });
  await remote('set-aside b --reason flaky');
  expect(await remote('overrides')).toMatchObject({ trials: [{ originalScore: 0.75 }], setAside: [{ test: 'b' }] });
  await connect(fleet.server).undoSetAside(id, 'b');

  const page = await openPage(`${fleet.server}/#/trials/${id}.1`);
  await page.getByText('Run this trial again').click();
  await page.getByRole('button', { name: 'Run it again' }).click();
  await page.getByRole('alert').getByText('its verdict is overridden').waitFor();
  await connect(fleet.server).undoOverride('1', 'format');
  await page.getByRole('button', { name: 'Run it again' }).click();
  await page.getByText('Cancel this trial').click();
  await page.getByRole('button', { name: 'Cancel it' }).click();
  await page.getByRole('heading', { name: /cancelled/ }).waitFor();
  expect((await results.trial('1')).status).toBe('cancelled');
});
