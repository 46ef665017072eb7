import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { afterAll, afterEach, expect } from 'vitest';
import { startBrowser } from '../services/browser.ts';
import { until } from '../services/process.ts';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

let browser = null;
const opened = [];

afterEach(async () => {
  const pages = opened.splice(0);
  await Promise.all(pages.map(({ page }) => page.context().close()));
  expect(pages.flatMap(({ problems }) => problems)).toEqual([]);
});
afterAll(async () => (await browser)?.close());

/** The test fails if the page throws, opens a dialog, or asks for anything from another place. */
export async function openPage(url, options = {}) {
  browser ??= startBrowser();
  const page = await (await (await browser).newContext(options)).newPage();
  page.setDefaultTimeout(240_000);
  const problems = [];
  opened.push({ page, problems });
  const home = url.split('#')[0];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('dialog', (dialog) => problems.push(dialog.message()) && dialog.dismiss());
  await page.route(
    (asked) => !asked.href.startsWith(home),
    (route) => problems.push(route.request().url()) && route.abort(),
  );
  await page.goto(url);
  return page;
}

export async function startView(project, env = {}, listen = '0') {
  const view = project.start(`view --listen ${listen} --json`, env);
  await until(() => view.output.stdout.endsWith('}\n') || view.child.exitCode !== null);
  if (view.child.exitCode !== null) throw new Error(`evalfarm view exited: ${(await view.done).stderr}`);
  return { ...view, url: `${JSON.parse(view.output.stdout).url}/` };
}

/** The text of each cell of a table's body. */
export async function rowsOf(page, label) {
  const table = page.getByRole('table', { name: label, exact: true });
  await table.waitFor();
  await untilLoaded(page);
  return table
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())));
}

/** Polls `read` until the matcher that follows passes. The time limit only catches a hang. */
export function eventually(read) {
  return expect.poll(read, { timeout: 240_000 });
}

export async function untilLoaded(page) {
  await page.waitForFunction(() => document.querySelector('main *') && !document.querySelector('[aria-busy=true]'));
}

/** What axe finds against WCAG 2.1 AA. */
export async function violationsIn(page) {
  await untilLoaded(page);
  await page.evaluate(AXE);
  const { violations } = await page.evaluate(() =>
    globalThis.axe.run({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'] }),
  );
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}
