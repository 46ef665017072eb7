// Times a view of the dashboard as a new server's first page, in Chromium.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { productPath } from '@evalfarm/shared';
import type { Browser, Page } from 'playwright-core';
import { medianOf } from './timing.ts';

/** A new window of Chromium loads pages of its own, which would take a core from the one that is timed. */
const WINDOW_START_MS = 1000;

export type View = [path: string, selector: string];

/** Logs when the first frame that has the element has been laid out and painted. */
const logWhenShown = (selector: string): string => `{
  const check = () =>
    document.querySelector(${JSON.stringify(selector)})
      ? setTimeout(() => console.timeEnd('shown'))
      : requestAnimationFrame(check);
  console.time('shown');
  requestAnimationFrame(check);
}`;

/** From asking for the address to the frame that shows it. */
async function timeView(page: Page, url: string, [path, selector]: View): Promise<number> {
  await page.addInitScript(logWhenShown(selector));
  const shown = page.waitForEvent('console', (message) => message.type() === 'timeEnd');
  const askedAt = performance.now();
  await page.goto(url + path, { waitUntil: 'commit' });
  await shown;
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
    const inNewWindow = async (): Promise<number> => {
      await using page = await browser.newPage();
      await setTimeout(WINDOW_START_MS);
      return await withServer(folder, (url) => timeView(page, url, view));
    };
    seconds.push(await medianOf(3, inNewWindow));
  }
  return seconds;
}
