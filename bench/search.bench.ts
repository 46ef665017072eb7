// Search and failures by cause in a run of 100,000 trials, or as many as the argument says. docs/speed.md has the figures.
// If SEARCH_STORE names a folder, the store is kept there and used again.
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Store, StoreResults } from '@evalfarm/results';
import { formatBytes, STORE_FILE } from '@evalfarm/shared';
import { findRun, hasRun } from '../packages/results/src/store/runs.ts';
import { indexFile, isIndexWhole } from '../packages/results/src/store/search-index/files.ts';
import { startBrowser } from '../tests/services/browser.ts';
import { timeViews, type View } from './first-page.ts';
import { addRunWithTraces, RARE } from './made-up-traces.ts';

/** A search is over when its list is full, or it has come to the last trial. */
const SEARCH_IS_OVER = '.pager, .empty';

function viewsOf(run: string): Record<string, View> {
  const search = (text: string, filters = ''): View => [
    `runs/${run}/search?text=${encodeURIComponent(text)}${filters}`,
    SEARCH_IS_OVER,
  ];
  return {
    'a common word': search('return'),
    'a common word, filtered': search('return', '&in=commands&check=a&target=builtin+mock/m7'),
    'a rare word': search(RARE.text),
    'no match': search('kangaroo'),
    'no match, of common words': search('return the const test from'),
    'failures by cause': [`runs/${run}/failures`, '.cause'],
    'two trials': [`trials/${run}.777/beside`, '.sides [data-turn]'],
  };
}

/** Returns the id of the store's run, which it makes first if there is none. */
async function indexedRun(folder: string): Promise<string> {
  using store = Store.create(folder);
  const results = new StoreResults(store);
  const made = hasRun(store) ? undefined : addRunWithTraces(store, Number(process.argv[2] ?? 100_000));
  const { id, trials } = findRun(store);
  const before = process.cpuUsage();
  await results.search({ text: RARE.text }, console.error);
  if (!isIndexWhole(store, id)) throw new Error(`The index of ${folder} is not whole. Is another process writing it?`);
  if (!made) return id;
  const { user, system } = process.cpuUsage(before);
  const storeBytes = statSync(join(folder, STORE_FILE)).size + statSync(join(folder, `${STORE_FILE}-wal`)).size;
  const each = (bytes: number): string => formatBytes(Math.round(bytes / trials));
  console.log(`${trials} trials, each with a trace of ${each(made.traceBytes)}, and ${each(storeBytes)} in the store`);
  console.log(
    `The index, for each: ${each(statSync(indexFile(store, id)).size)}, ${((user + system) / 1000 / trials).toFixed(2)} ms of CPU`,
  );
  return id;
}

const kept = process.env.SEARCH_STORE;
const folder = kept || mkdtempSync(join(tmpdir(), 'evalfarm-bench-'));
try {
  const run = await indexedRun(folder);
  await using browser = await startBrowser();
  console.log("As a new server's first page:");
  for (const [name, view] of Object.entries(viewsOf(run)))
    console.log(`  ${name}: ${(await timeViews(browser, folder, [view]))[0]?.toFixed(2)} s`);
} finally {
  if (!kept) rmSync(folder, { recursive: true });
}
