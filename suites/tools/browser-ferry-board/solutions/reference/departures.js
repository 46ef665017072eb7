// Drives Chromium over its DevTools pipe, where each message is JSON that ends in a NUL.
const { spawn } = require('node:child_process');
const { mkdtempSync } = require('node:fs');
const { pathToFileURL } = require('node:url');

const flags = ['--headless', '--no-sandbox', '--disable-dev-shm-usage', '--disable-background-networking'];
const browser = spawn(
  'chromium',
  [...flags, '--remote-debugging-pipe', `--user-data-dir=${mkdtempSync('/tmp/profile-')}`],
  { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] },
);

const waiting = new Map();
let unread = '';
browser.stdio[4].setEncoding('utf8').on('data', (text) => {
  const messages = (unread + text).split('\0');
  unread = messages.pop();
  for (const { id, result } of messages.map((message) => JSON.parse(message))) waiting.get(id)?.(result);
});

function send(method, params, sessionId) {
  const id = waiting.size;
  browser.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
  return new Promise((resolve) => waiting.set(id, resolve));
}

// Runs in the page.
async function readBoard() {
  const board = () => document.getElementById('board');
  const loaded = async () => {
    while (board().getAttribute('aria-busy') === 'true') await new Promise((resolve) => setTimeout(resolve));
  };
  await loaded();
  while (document.getElementById('more')) {
    document.getElementById('more').click();
    await loaded();
  }
  const isShown = (element) =>
    !element || (getComputedStyle(element).display !== 'none' && isShown(element.parentElement));
  return [...board().tBodies]
    .flatMap((body) => [...body.rows])
    .filter(isShown)
    .map(({ cells }) => ({ time: cells[0].textContent.trim(), destination: cells[1].textContent.trim() }));
}

async function main() {
  const { targetId } = await send('Target.createTarget', { url: 'about:blank' });
  const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true });
  await send('Page.navigate', { url: pathToFileURL(process.argv[2]).href }, sessionId);
  const evaluate = async (expression) =>
    (await send('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true }, sessionId))?.result.value;
  while (!(await evaluate('location.protocol === "file:" && document.readyState === "complete"')));
  console.log(JSON.stringify(await evaluate(`(${readBoard})()`)));
  await send('Browser.close');
}

main();
