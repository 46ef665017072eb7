// Times a view of the dashboard as a new server's first page, in Chromium.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { productPath } from '@evalfarm/shared';
import type { Browser, Page } from 'playwright-core';
import { medianOf } from './timing.ts';

type Window = { document: { querySelector(selector: string): unknown } };
export type View = [path: string, selector: string];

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
export async function timeViews(browser: Browser, folder: string, views: View[]): Promise<number[]> {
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
