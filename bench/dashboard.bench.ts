// Each view of a run of 100,000 trials, in Chromium. docs/speed.md has the figures.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Store } from '@evalfarm/results';
import { startBrowser } from '../tests/services/browser.ts';
import { timeViews, type View } from './first-page.ts';
import { addMadeUpRun, startMadeUpRun, TRIALS } from './made-up-run.ts';
import { runScenarios } from './timing.ts';

/** A live run has this share of its results, and gets more all the time. */
const DONE = 0.9;
const RESULTS_PER_SECOND = 20;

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
