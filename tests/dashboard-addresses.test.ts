import { beforeAll, expect, test } from 'vitest';
import { eventually, openPage, rowsOf, startView, untilLoaded } from './support/pages.ts';
import { latch } from './support/project.ts';
import { error, ScriptedStore, scored, target } from './support/scripted-store.ts';

const MODELS = ['m', 'm2', 'n1', 'n2', 'n3', 'n4', 'n5'];
const project = new ScriptedStore();
let [url, old, run, regrade, onlyM2] = [];
const open = (path, options) => openPage(`${url}#/${path}`, options);
const column = async (page, table, index = 0) => (await rowsOf(page, table)).map((row) => row[index]);
const optionsOf = (page, label) => page.getByLabel(label).locator('option').allTextContents();

beforeAll(async () => {
  const tests = { apple: { tags: ['fruit'] }, pear: { tags: ['fruit'] }, leek: {} };
  const plan = await project.plan(
    tests,
    MODELS.map((model) => target(model)),
  );
  old = project.run(plan, ({ model }) => (model === 'm' ? error('provider') : 1));
  project.store.sql('UPDATE runs SET created_at = ?').run(Date.parse('2024-03-05T23:30Z'));
  // Only m fails: "apple" at one check, and "leek" at another.
  const failures = { apple: scored(0, {}, { name: 'ripe' }), leek: scored(0, {}, { name: 'green' }) };
  run = project.run(plan, ({ model, test }) => (model === 'm' && failures[test]) || 1);
  regrade = project.regrade(run, plan, () => 1);
  onlyM2 = project.run(await project.plan(tests, [target('m2')]), () => 1);
  ({ url } = await startView(project));
});

test('Back and Forward restore the text and the rows together, with the cursor in the box', async () => {
  const page = await open(`runs/${run.id}/tests`);
  const state = async () => [await page.getByRole('searchbox').inputValue(), await column(page, 'Tests by targets')];
  await page.getByLabel('Tag').selectOption('fruit');
  await page.getByRole('searchbox').pressSequentially('pear');
  await eventually(state).toEqual(['pear', ['pear']]);
  await page.goBack();
  await eventually(state).toEqual(['', ['apple', 'pear']]);
  await page.goForward();
  await eventually(state).toEqual(['pear', ['pear']]);
});

test('Tests and Trials share their filters, match alike, and count under the other filters', async () => {
  const page = await open(`runs/${run.id}/tests?tag=fruit&check=ripe`);
  expect(await column(page, 'Tests by targets')).toEqual(['apple']);
  await page.getByRole('link', { name: 'Trials' }).click();
  expect(await column(page, 'Trials', 1)).toEqual(['apple']);

  // Other trials of "apple" passed, but none both passed and failed the check.
  await page.getByLabel('Outcome').selectOption('passed');
  await page.getByText('No trial matches.').waitFor();
  await eventually(() => optionsOf(page, 'Failing check')).toEqual(['Any', 'ripe']);
  await page.getByRole('link', { name: 'Tests' }).click();
  await page.getByText('No test matches.').waitFor();

  await page.getByRole('button', { name: 'Clear' }).click();
  await eventually(() => optionsOf(page, 'Failing check')).toEqual(['Any', 'ripe (1)', 'green (1)']);
  await page.getByRole('searchbox').fill('leek');
  await eventually(() => optionsOf(page, 'Failing check')).toEqual(['Any', 'green (1)']);
});

test('old rows are not shown under a new filter, while it loads or when it fails', async () => {
  const page = await open(`runs/${run.id}/trials`);
  await rowsOf(page, 'Trials');
  const held = latch();
  await page.route(/api\/.*\/trials\?outcome/, (route) => held.opened.then(() => route.abort()));
  await page.getByLabel('Outcome').selectOption('failed');
  await page.getByText('Loading…').waitFor();
  await page.getByText('pear').first().waitFor({ state: 'hidden' });
  held.open();
  await page.getByText('The server does not answer.').waitFor();
  expect(await page.locator('table').count()).toBe(0);
});

test('in Trends, only the user changes a tick or the search', async () => {
  const page = await open('trends?target=a+m');
  const box = (model) => page.getByRole('checkbox', { name: `Show a ${model}`, exact: true });
  const ticked = () => page.getByRole('checkbox', { checked: true }).count();
  await box('m').click();
  await page.getByText('No target is ticked.').waitFor();
  expect(await ticked()).toBe(0);

  // No chart arrives between the ticks.
  const held = latch();
  await page.route(/api\/view\/trends\?/, (route) => held.opened.then(() => route.continue()));
  for (const model of MODELS.slice(0, 6)) await box(model).click();
  held.open();
  await eventually(ticked).toBe(6);
  expect(await box('n5').isDisabled()).toBe(true);

  await page.getByRole('searchbox').fill('n2');
  await page.getByRole('link', { name: 'a n2' }).press('Enter');
  await page.getByRole('heading', { name: 'Tests that moved: a n2' }).waitFor();
  expect(await page.getByRole('searchbox').inputValue()).toBe('n2');
  expect(await page.locator(':focus').textContent()).toBe('a n2');
});

test("a target's runs are those with its whole name", async () => {
  const page = await open('trends?target=a+m');
  await page.getByRole('link', { name: 'See its runs' }).click();
  const hasOnlyM2 = async () => (await column(page, 'Runs')).map((name) => name.includes(onlyM2.id));
  expect(await hasOnlyM2()).toEqual([false, false, false]);
  await page.getByLabel('Only the target').selectOption('');
  await eventually(hasOnlyM2).toEqual([true, false, false, false]);
});

test('Compare offers later runs too, with ids and regrades, and finds one by the date that it shows', async () => {
  const page = await open(`runs/${run.id}/compare`, { timezoneId: 'Asia/Tokyo' });
  const oldLabel = `Mar 6, 2024, 08:30 · s · ${old.id}`;
  await eventually(() => optionsOf(page, 'A: run')).toEqual([
    'This run',
    expect.stringContaining(onlyM2.id),
    expect.stringContaining(`regrade · s · ${regrade.id}`),
    oldLabel,
  ]);
  await page.getByRole('searchbox').fill('mar 6, 2024, 08');
  await eventually(() => optionsOf(page, 'A: run')).toEqual(['This run', oldLabel]);
  await page.getByLabel('A: run').selectOption(old.id);

  // The link goes when its pair opens.
  await page.getByRole('link', { name: 'a n1' }).press('Enter');
  await page.getByText('Every test has the same score').waitFor();
  await eventually(() => page.evaluate(() => document.activeElement.tagName)).toBe('MAIN');
});

test('a bad address is explained, with a way out', async () => {
  const page = await open('');
  for (const [path, message] of Object.entries({
    'tests/checks': 'The address lacks "test".',
    'trials?page=0': '"page" must be a whole number from 1.',
    'audit?kind=odd': 'Unknown kind of finding "odd". Known: ',
    'compare?a=nope': 'Unknown run "nope".',
    'trials?outcome=good': 'The address has outcome=good, but "outcome" must be one of passed, failed, ',
  })) {
    await page.goto(`${url}#/runs/${run.id}/${path}`);
    await page.getByRole('alert').getByText(message).waitFor();
  }
  await page.getByRole('link', { name: 'Open this page without its settings' }).click();
  expect(await rowsOf(page, 'Trials')).toHaveLength(21);
  await page.goto(`${url}#/runs/${run.id}/trials?outcome=&test=leek`);
  await eventually(() => rowsOf(page, 'Trials')).toHaveLength(7);
  expect(await page.getByLabel('Only the test').inputValue()).toBe('leek');
});

test('each page has a title of its own', async () => {
  const page = await open('');
  const inRun = ['', '/tests', '/tests/checks?test=leek', '/trials', '/audit', '/compare'];
  const paths = ['', 'trends', 'nowhere', `trials/${run.id}.1`, ...inRun.map((rest) => `runs/${run.id}${rest}`)];
  const titles = ['evalfarm'];
  for (const path of paths) {
    await page.goto(`${url}#/${path}`);
    await untilLoaded(page);
    await eventually(async () => titles.includes(await page.title())).toBe(false);
    titles.push(await page.title());
  }
  expect(titles.at(-1)).toBe(`Compare · Run ${run.id} · evalfarm`);
});

test.each([
  ['', '/overview'],
  ['/tests?sort=score&check=ripe', '/grid'],
  ['/tests/checks?test=pear', '/test'],
  ['/trials?outcome=failed', '/trials'],
  ['/audit', '/audit'],
  ['/failures', '/failures'],
  ['/search?text=a+b', '/search'],
  ['/compare?a=OLD', '/compare'],
])('a first page at RUN%s asks for its view once, without waiting for the run', async (tab, view) => {
  const page = await open(`runs/${run.id}${tab.replace('OLD', old.id)}`);
  await page.getByRole('navigation', { name: 'Run' }).waitFor();
  await untilLoaded(page);
  const requestsFor = async (ending) =>
    (await page.evaluate(() => performance.getEntriesByType('resource').map((entry) => entry.toJSON()))).filter(
      ({ name }) => new URL(name).pathname.endsWith(ending),
    );
  const [[ofRun], ofView] = [await requestsFor(run.id), await requestsFor(view)];
  expect(ofView.map(({ startTime }) => startTime < ofRun.responseEnd)).toEqual([true]);
});
