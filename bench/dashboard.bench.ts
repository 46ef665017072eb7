// Each view of a run of 100,000 trials, in Chromium. docs/speed.md has the figures.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Store } from '@evalfarm/results';
import { productPath } from '@evalfarm/shared';
import type { Browser, Page } from 'playwright-core';
import { startBrowser } from '../tests/services/browser.ts';
import { addMadeUpRun, startMadeUpRun, TRIALS } from './made-up-run.ts';
import { medianOf, runScenarios } from './timing.ts';

/** A live run has this share of its results, and gets more all the time. */
const DONE = 0.9;
const RESULTS_PER_SECOND = 20;

type Window = { document: { querySelector(selector: string): unknown } };
type View = [path: string, selector: string];

const table = (label: string): string => `table[aria-label^="${label}"] tbody tr`;

/** Each view's address, and what must be on the page for it to be of use. */
function viewsOf(before: string, run: string): Record<string, View> {
  const target = 'builtin+mock/m1';
  return {
    runs: ['', table('Runs')],
    leaderboard: [`runs/${run}`, table('Leaderboard')],
    heatmap: [`runs/${run}/tests`, table('Tests by')],
    'heatmap, by failing check': [`runs/${run}/tests?check=a&sort=score`, table('Tests by')],
    'checks of a test': [`runs/${run}/tests/checks?test=t7`, table('Checks by')],
    'trials, filtered': [`runs/${run}/trials?outcome=failed&check=a&page=200`, table('Trials')],
    audit: [`runs/${run}/audit`, 'button[aria-pressed]'],
    'two runs': [`runs/${run}/compare?a=${before}`, table('Pairs')],
    'two targets': [`runs/${run}/compare?a=${before}&targetA=${target}&targetB=${target}`, table('Pairs')],
    trends: ['trends', '.chart svg'],
    trial: [`trials/${run}.77777`, '.checks li'],
  };
}

/** From asking for the address to the frame that shows it. */
async function timeView(page: Page, url: string, [path, selector]: View): Promise<number> {
  const askedAt = performance.now();
  await page.goto(url + path, { waitUntil: 'commit' });
  await page.waitForFunction((wanted) => (globalThis as unknown as Window).document.querySelector(wanted), selector);
  return (performance.now() - askedAt) / 1000;
}

async function withServer<Result>(store: string, work: (url: string) => Promise<Result>): Promise<Result> {
  const args = [productPath('bin/evalfarm'), 'view', '--json', '--listen', '0', '--store', store];
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    return await work(`${JSON.parse(String(await once(server.stdout, 'data'))).url}/#/`);
  } finally {
    server.kill();
    await once(server, 'exit');
  }
}

/** Each try has a new server, and a new browser context with nothing in its cache. */
async function timeViews(browser: Browser, folder: string, views: View[]): Promise<number[]> {
  const seconds: number[] = [];
  for (const view of views) {
    const inNewTab = async (url: string): Promise<number> => {
      await using page = await browser.newPage();
      return await timeView(page, url, view);
    };
    seconds.push(await medianOf(3, () => withServer(folder, inNewTab)));
  }
  return seconds;
}

async function measure(tests: number, targets: number): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'evalfarm-bench-'));
  try {
    const before = addMadeUpRun(folder, tests, targets);
    using store = Store.create(folder);
    const run = startMadeUpRun(store, tests, targets);
    const views = viewsOf(before, run.id);
    await using browser = await startBrowser();

    run.finish(DONE * TRIALS);
    const lock = store.locks.lockRun(run.id);
    const arrivals = setInterval(() => run.finish(RESULTS_PER_SECOND / 10), 100);
    const live = await timeViews(browser, folder, Object.values(views)).finally(() => clearInterval(arrivals));
    run.finish(TRIALS);
    lock[Symbol.dispose]();
    const finished = await timeViews(browser, folder, Object.values(views));

    console.log(`${tests} tests × ${targets} targets, as a new server's first page: finished, live`);
    for (const [index, name] of Object.keys(views).entries())
      console.log(`  ${name}: ${finished[index]?.toFixed(2)} s, ${live[index]?.toFixed(2)} s`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

await runScenarios({ repeats: () => measure(500, 20), wide: () => measure(1000, 100) });
