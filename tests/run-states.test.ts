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
