import { runsCommands } from '@evalfarm/models/mock';
import { beforeAll, describe, expect, test } from 'vitest';
import { openPage, startView, violationsIn } from './support/pages.ts';
import { Project } from './support/project.ts';
import { error, scored, target } from './support/scripted-store.ts';
import { TracedStore, turnsOf } from './support/traced-store.ts';

const HOSTILE = '<img src=x onerror=alert(1)>';
const PHONE = { viewport: { width: 390, height: 800 } };

const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

describe('a run with long conversations', () => {
  const project = new TracedStore();
  let [url, run] = [];

  beforeAll(async () => {
    const steps = Array.from({ length: 29 }, (_, index) => [`cat src/part${index}.py`, 'pass']);
    const crash = ['pytest', `${'collecting\n'.repeat(100)}ModuleNotFoundError: ${HOSTILE}\n${'more\n'.repeat(100)}`];
    const plan = await project.plan({ add: {}, sub: {}, mul: {} }, [target('a'), target('b')], 4);
    run = project.tracedRun(plan, ({ test, model }) => {
      if (model === 'a') return [scored(1), turnsOf(steps.slice(0, 2))];
      if (test === 'mul') return [error('provider', 'HTTP 529 after 7 tries'), turnsOf([])];
      return [scored(0, {}, { reason: `expected "${test}", got "${HOSTILE}"` }), turnsOf([...steps, crash])];
    });
    ({ url } = await startView(project));
  });

  test('a search leads to the turn, on its page, with the text marked and in sight', async () => {
    const page = await openPage(`${url}#/runs/${run}`);
    await page.getByRole('navigation', { name: 'Run', exact: true }).getByRole('link', { name: 'Search' }).click();
    await page.getByLabel('Text').fill('notfounderror: <img');
    await page.keyboard.press('Enter');
    await page.getByText('Found in 8 trials.').waitFor();
    expect(await page.locator('.hit mark').first().innerText()).toBe('NotFoundError: <img');
    expect(await violationsIn(page)).toEqual([]);

    await page.getByRole('link', { name: 'turn 30, Bash output' }).first().click();
    await page.waitForFunction(() => CSS.highlights.has('found'));
    const marked = await page.evaluate(() => {
      const [range] = CSS.highlights.get('found');
      const { x, y } = range.getBoundingClientRect();
      return [String(range), document.elementFromPoint(x + 1, y + 1).closest('article').dataset.turn];
    });
    expect(marked).toEqual(['NotFoundError: <img', '30']);

    await page.goBack();
    await page.getByLabel('In', { exact: true }).selectOption('commands');
    await page.getByText('No trial matches.').waitFor();
  });

  test('a search of all runs lists more on request, and fits a phone', async () => {
    const page = await openPage(`${url}#/search?text=tests+pass`, PHONE);
    await page.getByText('The first 20 trials').waitFor();
    await page.getByRole('button', { name: 'More' }).click();
    await page.getByText('Found in 24 trials.').waitFor();
    expect([await page.locator('.hit').count(), await overflows(page)]).toEqual([24, false]);
  });

  test('failures are listed by cause, can be filtered, and lead to an example', async () => {
    const page = await openPage(`${url}#/runs/${run}`);
    await page.getByRole('link', { name: 'Failures' }).click();
    await page.getByText('2 causes in 12 trials').waitFor();
    expect(await page.locator('.cause').first().innerText()).toMatch(
      /^8 trials of 2 tests.*expected "…", got "…".*a b \(8\)/s,
    );
    expect(await violationsIn(page)).toEqual([]);
    await page.getByLabel('Outcome').selectOption('error');
    await page.getByText('1 cause in 4 trials').waitFor();
    await page.locator('.cause').getByRole('link').first().click();
    await page.getByText('HTTP 529 after 7 tries').first().waitFor();
    expect(page.url()).toContain('#/trials/');
  });
});

test('two trials are read side by side, from a test or a trial, and are stacked on a phone', async () => {
  const checks = {
    'keeps the rest': { file: 'out.txt', contains: 'keep' },
    'has the word': { file: 'out.txt', contains: 'apple' },
  };
  const tests = [{ name: 'one', prompt: 'Write apple into out.txt.', files: { 'out.txt': 'keep\nold\n' }, checks }];
  const project = new Project({ 's.eval.json': JSON.stringify({ tests }) });
  await project.provider((request) => runsCommands([`sed -i s/old/${request.model}/ out.txt`])(request));
  const { run } = await project.json('run s -m o/apple -m o/pear');
  const { url } = await startView(project);
  const page = await openPage(`${url}#/runs/${run}/tests/checks?test=one`);
  await page.getByRole('link', { name: 'Read two side by side' }).click();
  await page.locator('.diff').nth(1).waitFor();
  expect(await page.locator('.checks li').first().innerText()).toMatch(/^has the word differs.*failed.*pear.*passed/s);
  const boxes = (selector) => Promise.all([0, 1].map((side) => page.locator(selector).nth(side).boundingBox()));
  const [left, right] = await boxes('[data-turn="1"]');
  expect([right.y, right.x > left.x + left.width]).toEqual([left.y, true]);
  expect(await page.locator('.diff pre .added').allInnerTexts()).toEqual(['+pear\n', '+apple\n']);
  expect(await violationsIn(page)).toEqual([]);

  await page.getByRole('link', { name: '#1', exact: true }).click();
  await page.setViewportSize(PHONE.viewport);
  await page.getByRole('link', { name: 'Read beside another trial' }).click();
  await page.locator('.diff').nth(1).waitFor();
  expect(await page.locator('.diff pre .added').allInnerTexts()).toEqual(['+apple\n', '+pear\n']);
  const [upper, lower] = await boxes('[data-turn="1"]');
  expect([lower.x, lower.y > upper.y + upper.height, await overflows(page)]).toEqual([upper.x, true, false]);

  // The same words are found in what the real worker and a regrade stored.
  await project.output('regrade');
  const { hits } = await project.json('search s/old/pear --all-runs --in commands');
  expect(hits.map(({ target, matches }) => [target, matches[0].turn])).toEqual(Array(2).fill(['builtin o/pear', 1]));
});
