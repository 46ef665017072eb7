// Each view of a run of 100,000 trials, in Chromium. docs/dashboard.md has the figures.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { productPath } from '@evalfarm/shared';
import type { Browser } from 'playwright-core';
import { startBrowser } from '../tests/rig/browser.ts';
import { addMadeUpRun } from './made-up-run.ts';
import { runScenarios } from './timing.ts';

/** Each view's address, and what must be on the page for it to be of use. */
function viewsOf(before: string, run: string): Record<string, [string, string]> {
  const table = (label: string): string => `table[aria-label^="${label}"] tbody tr`;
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

/** In a new tab, from asking for the address to the frame that shows it. */
async function timeView(browser: Browser, url: string, selector: string): Promise<number> {
  await using page = await browser.newPage();
  await page.goto(url, { waitUntil: 'commit' });
  const shown = await page.waitForFunction(`document.querySelector(${JSON.stringify(selector)}) && performance.now()`);
  const shownMs = (await shown.jsonValue()) as number;
  await page.waitForFunction("!document.querySelector('[aria-busy=true]')");
  return shownMs / 1000;
}

/** Gives the seconds for the first visit to a server that has just started, and for the second. */
async function timeTwice(browser: Browser, store: string, path: string, selector: string): Promise<number[]> {
  const args = [productPath('bin/evalfarm'), 'view', '--json', '--listen', '0', '--store', store];
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    const url = `${JSON.parse(String(await once(server.stdout, 'data'))).url}/#/${path}`;
    return [await timeView(browser, url, selector), await timeView(browser, url, selector)];
  } finally {
    server.kill();
    await once(server, 'exit');
  }
}

async function measure(tests: number, targets: number): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'evalfarm-bench-'));
  try {
    const views = viewsOf(addMadeUpRun(folder, tests, targets), addMadeUpRun(folder, tests, targets));
    await using browser = await startBrowser();
    console.log(`${tests} tests × ${targets} targets: the first visit, and the second`);
    for (const [name, [path, selector]] of Object.entries(views)) {
      const rounds: number[][] = [];
      while (rounds.length < 3) rounds.push(await timeTwice(browser, folder, path, selector));
      const median = (visit: number): string | undefined =>
        rounds
          .map((round) => round[visit] as number)
          .sort((a, b) => a - b)[1]
          ?.toFixed(2);
      console.log(`  ${name}: ${median(0)} s, ${median(1)} s`);
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}

await runScenarios({ repeats: () => measure(500, 20), wide: () => measure(1000, 100) });
