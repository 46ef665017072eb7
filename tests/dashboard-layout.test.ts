import { beforeAll, expect, test } from 'vitest';
import { eventually, openPage, rowsOf, startView, untilLoaded, violationsIn } from './support/pages.ts';
import { error, ScriptedStore, scored, target } from './support/scripted-store.ts';

const PHONE = { viewport: { width: 360, height: 700 }, hasTouch: true };
const LONG_TEST = 'a_test_whose_name_has_no_place_to_break_and_goes_on_and_on_for_a_while';
const MODELS = Array.from({ length: 12 }, (_, index) => `provider/model-number-${index}`);
const project = new ScriptedStore();
let [url, before, run] = [];
const open = (path, options) => openPage(`${url}#/${path}`, options);
const boxesOf = (locator) => locator.evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));

beforeAll(async () => {
  const names = [LONG_TEST, ...Array.from({ length: 39 }, (_, index) => `t${index}`)];
  const plan = await project.plan(
    Object.fromEntries(names.map((name) => [name, {}])),
    MODELS.map((model) => target(model)),
  );
  before = project.run(plan, () => 1);
  run = project.run(plan, () => undefined);
  // Neighbours have the same score and nearly the same cost, so a label beside one would cover the next.
  for (const [index, model] of MODELS.entries()) {
    const outcomeOf = ({ test }) => {
      if (test === 't38') return error('provider', `the provider said ${LONG_TEST}`);
      return names.indexOf(test) < 4 + 8 * Math.floor(index / 3) ? scored(0, {}, { reason: LONG_TEST }) : 1;
    };
    project.finish(run, (trial) => (trial.model === model ? outcomeOf(trial) : undefined), 0.002 + 0.0004 * index);
  }
  ({ url } = await startView(project));
});

test('at 360 pixels, no page overflows, and every value of every table is on the screen', async () => {
  const page = await open('', PHONE);
  const pair = `targetA=a+${MODELS[0]}&targetB=a+${MODELS[0]}`;
  const inRun = ['', '/trials', `/tests/checks?test=${LONG_TEST}`, `/compare?a=${before.id}&${pair}`];
  for (const path of ['', `trends?target=a+${MODELS[0]}`, ...inRun.map((rest) => `runs/${run.id}${rest}`)]) {
    await page.goto('about:blank');
    await page.goto(`${url}#/${path}`);
    await untilLoaded(page);
    const cells = await boxesOf(page.locator('table:not(.heatmap) td:not(:empty)'));
    expect(cells.length, path).toBeGreaterThan(0);
    expect(
      cells.filter(({ width, right }) => width === 0 || right > 360),
      path,
    ).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
  }
  await page.goto(`${url}#/trials/${run.id}.1`);
  await page.getByRole('heading', { name: 'Checks' }).waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test.for([
  ['/tests', 'Tests by targets', 360],
  ['/trials', 'Trials', 720],
])('in %s, the headings and the names stay as the table scrolls', async ([rest, label, width]) => {
  const page = await open(`runs/${run.id}${rest}`, { viewport: { width, height: 700 } });
  await rowsOf(page, label);
  const area = page.getByRole('figure', { name: label });
  const scrolled = await area.evaluate((one) => {
    one.scrollTo(9999, 9999);
    return [one.scrollLeft, one.scrollTop];
  });
  expect(Math.min(...scrolled)).toBeGreaterThan(0);
  const { x, y } = await area.boundingBox();
  expect((await area.locator('thead th').last().boundingBox()).y).toBeGreaterThanOrEqual(y);
  expect((await area.locator('tbody tr').last().locator('th, .row-name').boundingBox()).x).toBeGreaterThanOrEqual(x);
});

test('Back returns to the same place in a long table', async () => {
  const page = await open(`runs/${run.id}/trials`);
  const link = page.getByRole('link', { name: '#50', exact: true });
  await link.click();
  await page.getByRole('heading', { name: 'Checks' }).waitFor();
  await page.goBack();
  await rowsOf(page, 'Trials');
  expect((await link.boundingBox()).y).toBeLessThan(page.viewportSize().height);
});

test('what a tooltip says can be read without one', async () => {
  const page = await open(`runs/${run.id}`, PHONE);
  await page.getByText(`A change is against ${before.id}`).waitFor();
  await page.getByText('The chart as a table').tap();
  expect((await rowsOf(page, 'Score against cost'))[0]).toEqual([
    `a ${MODELS[0]}`,
    '0.90',
    expect.any(String),
    '$0.002',
  ]);
  expect((await rowsOf(page, 'Leaderboard')).slice(0, 2).map((row) => row.at(-1))).toEqual(['$0.08', '$0.10']);
  expect(await violationsIn(page)).toEqual([]);

  await page.getByRole('link', { name: 'Tests', exact: true }).tap();
  await page.getByLabel("Show each cell's counts").tap();
  await eventually(async () => (await rowsOf(page, 'Tests by targets'))[0][1]).toBe('0.00, 0 of 1 passed');
});

test.for([360, 1280])('at %i pixels, no label of the cost chart covers a dot', async (width) => {
  const page = await open(`runs/${run.id}`, { viewport: { width, height: 700 } });
  await page.locator('.chart circle').first().waitFor();
  await page.getByText('A change is against').waitFor();
  const dots = await boxesOf(page.locator('.chart circle'));
  const labels = await boxesOf(page.locator('.chart [aria-label=text] text'));
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const ticks = await page.locator('.chart [aria-label="x-axis tick label"] text').allTextContents();
  expect(new Set(ticks.map((tick) => tick.length))).toEqual(new Set([ticks[0].length]));
  expect(new Set(ticks).size).toBe(ticks.length);
  expect(dots).toHaveLength(12);
  expect(labels.length).toBeGreaterThanOrEqual(4);
  expect(labels.filter((label) => dots.some((dot) => overlap(label, dot)))).toEqual([]);
});

test("a lone run's trend has a readable axis, and its tooltip stays open as results arrive", async () => {
  const live = new ScriptedStore();
  const plan = await live.plan({ a: {}, b: {} }, [target('m'), target('n'), target('late')]);
  const going = live.run(plan, ({ model }) => (model === 'late' ? undefined : Number(model === 'm')), 0.5);
  const page = await openPage(`${(await startView(live)).url}#/trends`);
  const chart = page.locator('svg.chart-plot');
  await chart.waitFor();
  expect(await chart.textContent()).not.toMatch(/⚠|GMT|\d{4}-\d\d-\d\dT|\d,\d{3},\d{3}/);
  expect(await chart.locator('[aria-label="x-axis tick label"] text').count()).toBeGreaterThan(1);
  await page.getByText('The chart as a table').click();
  await page.getByRole('table', { name: 'Scores by run' }).getByRole('link').first().click();

  await page.getByRole('heading', { name: 'Score against cost' }).waitFor();
  await page.locator('.chart circle').first().hover({ force: true });
  const tip = page.locator('.chart [aria-label=tip]');
  await eventually(() => tip.textContent()).toContain('$0.50 a trial');
  // A browser may announce a resting pointer to the new chart, which would hide the fault.
  await page.evaluate(() => addEventListener('pointerenter', (event) => event.stopPropagation(), true));
  live.finish(going, ({ model }) => (model === 'late' ? 0.5 : undefined), 0.25);
  await eventually(() => page.locator('.chart circle').count()).toBe(3);
  expect(await tip.textContent()).toContain('$0.50 a trial');
});
