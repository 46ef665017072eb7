import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { runsCommands } from '@evalfarm/models/mock';
import { formatDifference, formatInterval, formatScore } from '@evalfarm/shared';
import { beforeAll, describe, expect, test } from 'vitest';
import { withFleet } from './services/fleet.ts';
import { eventually, openPage, rowsOf, startView, violationsIn } from './support/pages.ts';
import { latch, Project } from './support/project.ts';
import { error, ScriptedStore, scored, target } from './support/scripted-store.ts';

const HOSTILE = '</script><script>alert(1)</script><img src=x onerror=alert(2)><!--';
const TOKEN = 'token-7c41-for-the-dashboard';

const writes = (name, word, tags = []) => ({
  name,
  tags,
  prompt: `Write ${word} into out.txt.`,
  files: { 'out.txt': 'keep\nold\n' },
  hidden: { 'key.txt': 'HIDDEN-FILE' },
  checks: {
    'has the word': { file: 'out.txt', contains: word },
    'keeps CHECK-NAME': { run: 'cat out.txt key.txt', contains: 'keep' },
  },
});
const TESTS = [writes('one', 'apple', ['fruit']), writes('two', 'pear', ['fruit']), writes(`<b>${HOSTILE}`, 'leek')];
const PRICES = { models: { 'o/a': { price: { input: 30, output: 150 } }, 'o/b': { price: { input: 3, output: 15 } } } };

/** Once `state.hasRegressed`, the model b ruins the file of the test "two". */
function scriptedModels(state) {
  return (request) => {
    const word = request.prompt.split(' ')[1];
    const isRuined = state.hasRegressed && request.model === 'b' && word === 'pear';
    const command = isRuined ? 'sed -i s/old/THE-CULPRIT/ out.txt' : `sed -i s/old/${word}/ out.txt`;
    return runsCommands([command, `echo '${HOSTILE}' | tee '<i>.txt'`], `\u001b[31m${HOSTILE}`)(request);
  };
}

test('a live run is followed from an empty store to its end, with no reload', async () => {
  const project = new Project({ 's.eval.json': JSON.stringify({ tests: TESTS.slice(0, 2) }) });
  const [held, limited] = [latch(), { isOver: false }];
  await project.provider(async (request) => {
    if (request.model === 'b' && !limited.isOver) return { status: 429, headers: { 'retry-after': '5' } };
    if (request.prompt.includes('pear')) await held.opened;
    return scriptedModels({})(request);
  }, PRICES);
  const page = await openPage((await startView(project)).url);
  await page.getByText('There are no runs yet.').waitFor();
  await page.evaluate(() => Object.assign(globalThis, { isSamePage: true }));

  const run = project.start('run s -m o/a -m o/b --budget 5 --json');
  await page.getByRole('table', { name: 'Runs' }).getByRole('link').click();
  await page.getByText(/o\/b is waiting for .*429/).waitFor();
  limited.isOver = true;
  await eventually(async () => (await rowsOf(page, 'Progress')).map((row) => row.slice(0, 2))).toEqual([
    ['o/a', '1/2'],
    ['o/b', '1/2'],
  ]);
  expect(await page.getByRole('status').innerText()).toContain('running');
  expect((await rowsOf(page, 'Workers'))[0][1]).toContain('ready');
  expect(await page.locator('.totals').innerText()).toMatch(/ETA\n.*Spend\n\$0\.\d+ of \$5\.00/s);
  expect(await violationsIn(page)).toEqual([]);

  held.open();
  expect(JSON.parse((await run.exitsWith(0)).stdout).passed).toBe(4);
  await eventually(() => page.getByRole('status').innerText()).toContain('finished');
  await eventually(async () => (await rowsOf(page, 'Leaderboard')).map((row) => row[4])).toEqual(['2/2', '2/2']);
  expect(await page.getByRole('table', { name: 'Progress' }).count()).toBe(0);
  expect(await page.evaluate(() => globalThis.isSamePage)).toBe(true);
});

describe('a run in which one model regressed', () => {
  const project = new Project({ 's.eval.json': JSON.stringify({ tests: TESTS }) });
  let [url, before, now] = [];
  const at = (path) => `${url}#/${path}`;
  const failed = async () => (await project.trials()).find(({ passed }) => !passed).trial;

  beforeAll(async () => {
    const state = { hasRegressed: false };
    await project.provider(scriptedModels(state), PRICES);
    before = await project.json('run s -m o/a -m o/b');
    state.hasRegressed = true;
    now = await project.json('run s -m o/a -m o/b');
    ({ url } = await startView(project));
  });

  test("it shows the command line's figures, and two clicks lead to the command that caused the drop", async () => {
    const page = await openPage(at(`runs/${now.run}`));
    await page.getByRole('columnheader', { name: 'Since last run' }).waitFor();
    const { pairs } = await project.json(`compare ${before.run} ${now.run}`);
    expect((await rowsOf(page, 'Leaderboard')).map((row) => row.slice(1, 5))).toEqual(
      now.targets.map(({ model, score, interval }, index) => [
        `${model} scripted`,
        formatScore(score),
        formatInterval(interval),
        `${formatDifference(pairs[index].difference)} on 3 tests`,
      ]),
    );
    await page.locator('.chart circle').nth(1).waitFor();

    await page.getByRole('link', { name: '-0.17' }).click();
    expect((await rowsOf(page, 'Pairs'))[0][4]).toBe(pairs[1].interval.map(formatDifference).join(' to '));
    expect(await rowsOf(page, 'Checks that pass at another rate')).toEqual([
      ['two', 'has the word', '1/1', '0/1 failed in #4'],
    ]);
    await page.getByRole('link', { name: '#4' }).click();
    await page.locator('.command', { hasText: 'sed -i s/old/THE-CULPRIT/ out.txt' }).waitFor();
    expect(await page.locator('.checks li').first().innerText()).toMatch(/failed has the word.*pear.*THE-CULPRIT/s);
    const diff = page.locator('.diff', { hasText: 'out.txt' }).locator('pre');
    expect(await diff.textContent()).toBe('@@ -1,2 +1,2 @@\n keep\n-old\n+THE-CULPRIT\n');
  });

  test('the keyboard alone leads from the heatmap to a failing check, and each address stands by itself', async () => {
    const page = await openPage(at(`runs/${now.run}/tests`));
    expect((await rowsOf(page, 'Tests by targets')).slice(0, 2)).toEqual([
      ['one', '1.00', '1.00'],
      ['two', '1.00', '0.50'],
    ]);
    const focused = () =>
      page.evaluate(() => document.activeElement.getAttribute('aria-label') ?? document.activeElement.textContent);
    const tabTo = async (name) => {
      for (let presses = 0; presses < 40 && !(await focused()).startsWith(name); presses++)
        await page.keyboard.press('Tab');
    };
    await tabTo('one');
    for (const key of ['ArrowDown', 'ArrowRight', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
    await rowsOf(page, 'Checks by targets');
    await page.reload();
    expect((await rowsOf(page, 'Checks by targets')).map((row) => row[1])).toEqual(['0.50', '0.00', '1.00']);
    await tabTo('has the word');
    await page.keyboard.press('Enter');
    await page.getByText('sed -i s/old/THE-CULPRIT/').waitFor();
    expect(page.url()).toBe(at(`trials/${await failed()}`));
  });

  test('tests and trials are filtered by tag, outcome, failing check, target and name', async () => {
    const page = await openPage(at(`runs/${now.run}/tests`));
    const tests = async () => (await rowsOf(page, 'Tests by targets')).map(([name]) => name);
    await page.getByLabel('Tag').selectOption('fruit');
    await eventually(tests).toEqual(['one', 'two']);
    await page.getByLabel('Failing check').selectOption({ label: 'has the word (1)' });
    await eventually(tests).toEqual(['two']);
    await page.getByLabel('Target', { exact: true }).selectOption('builtin o/a');
    await page.getByText('No test matches.').waitFor();
    await page.getByRole('button', { name: 'Clear' }).click();
    await page.getByRole('searchbox').pressSequentially('TWO');
    await eventually(tests).toEqual(['two']);

    const trials = async (query) =>
      (await (await fetch(`${url}api/view/runs/${now.run}/trials?${query}`)).json()).items.map(({ trial }) =>
        Number(trial.split('.')[1]),
      );
    expect(await trials('outcome=failed')).toEqual([4]);
    expect(await trials('outcome=passed&target=builtin+o/b&suite=s')).toEqual([2, 6]);
    expect(await trials('check=has+the+word')).toEqual([4]);
    expect(await trials('suite=another')).toEqual([]);
  });

  test('the trends name the test that dropped, and the audit gives its findings', async () => {
    const page = await openPage(at('trends'));
    await page.getByRole('link', { name: 'o/b' }).click();
    expect(await rowsOf(page, 'Tests that moved: builtin o/b')).toEqual([
      ['▽ dropped', 'two', `from 1.00 to 0.50, since run ${now.run}`],
    ]);
    await page.getByRole('link', { name: 'two' }).click();
    await page.getByRole('link', { name: 'Audit' }).click();
    await page.getByRole('button', { name: `Never fail (${(await project.json('audit')).findings.length})` }).waitFor();
  });

  test('what an agent or a test wrote stays text', async () => {
    const page = await openPage(at(`trials/${now.run}.5`));
    await page.locator('.diff', { hasText: '<i>.txt' }).waitFor();
    const text = await page.locator('main').innerText();
    expect(text).toContain(`<b>${HOSTILE}, by o/a`);
    expect(text).toContain(`\\u001b[31m${HOSTILE}`);
    expect(await page.locator('main :is(img, script, b, i)').count()).toBe(0);
  });

  test.each([
    ['light', 1280],
    ['dark', 375],
  ])('every view is accessible, and fits the screen: %s, at %i pixels', async (colorScheme, width) => {
    const page = await openPage(url, { colorScheme, viewport: { width, height: 800 } });
    const inRun = [
      '',
      '/tests',
      '/tests/checks?test=two',
      '/trials',
      '/audit',
      `/compare?a=${before.run}&targetA=builtin+o/b&targetB=builtin+o/b`,
    ];
    for (const path of ['', 'trends', `trials/${await failed()}`, ...inRun.map((rest) => `runs/${now.run}${rest}`)]) {
      await page.goto(at(path));
      await page.reload();
      expect(await violationsIn(page), path).toEqual([]);
      expect(await page.getByRole('alert').count(), path).toBe(0);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(width);
    }
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const bySystem = await background();
    await page.getByLabel('Theme').selectOption(colorScheme === 'dark' ? 'light' : 'dark');
    expect(await background()).not.toBe(bySystem);
  });

  test('an unknown run, a bad address and a server that is gone are explained, and the page recovers', async () => {
    const view = await startView(project);
    const page = await openPage(`${view.url}#/runs/nope`);
    await page.getByText(`Unknown run "nope". Known: ${now.run}`).waitFor();
    await page.goto(`${view.url}#/runs/${now.run}/trials?page=x`);
    await page.getByText('The address has page=x, but "page" must be a whole number from 1.').waitFor();
    await page.goto(view.url);
    await rowsOf(page, 'Runs');
    view.child.kill('SIGINT');
    expect((await view.done).code).toBe(0);
    await page.getByText('The server does not answer.').waitFor();
    expect(await rowsOf(page, 'Runs')).toHaveLength(2);
    await startView(project, {}, new URL(view.url).port);
    await page.getByRole('alert').waitFor({ state: 'detached' });
  });

  test('it refuses another host, another origin and any change, and needs a token beyond loopback', async () => {
    const status = (path, headers) =>
      new Promise((resolve) => get(url + path, { headers }, (reply) => resolve(reply.resume().statusCode)));
    for (const path of ['', 'api/view/runs', `api/trials/${now.run}.1/workspace`]) {
      expect(await status(path, {})).toBe(200);
      expect(await status(path, { host: 'rebound.example' })).toBe(403);
      expect(await status(path, { origin: 'https://other.example' })).toBe(403);
    }
    expect((await fetch(`${url}api/runs/latest/cancel`, { method: 'POST' })).status).toBe(404);
    expect(await project.cli('view --listen 0.0.0.0:0')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('EVALFARM_TOKEN'),
    });
    expect(await project.cli(`view --listen ${new URL(url).port}`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--listen'),
    });
  });

  test('the exported leaderboard opens from disk, and gives nothing of the tests away', async () => {
    await project.output('export --format html --out board.html');
    const file = join(project.dir, 'board.html');
    for (const secret of [
      'HIDDEN-FILE',
      'CHECK-NAME',
      'THE-CULPRIT',
      'Write pear',
      project.dir,
      (await project.trials())[0].worker,
    ])
      expect(readFileSync(file, 'utf8')).not.toContain(secret);
    const page = await openPage(pathToFileURL(file).href);
    expect((await rowsOf(page, 'Leaderboard')).map((row) => row.slice(1, 3))).toEqual([
      ['o/a scripted', '1.00'],
      ['o/b scripted', '0.83'],
    ]);
    expect((await rowsOf(page, 'Tests by targets'))[2]).toEqual([`<b>${HOSTILE}`, '1.00', '1.00']);
    await page.locator('.chart circle').nth(1).waitFor();
    expect(await page.locator('section', { hasText: 'Method' }).innerText()).toMatch(
      /Student's t.*10m, 50 turns.*\d{4}-\d\d-\d\d, by evalfarm \d/s,
    );
    expect(await page.locator('main a').count()).toBe(0);
    expect(await violationsIn(page)).toEqual([]);
  });

  test('with --traces, the exported file leads to each trial', async () => {
    await project.output('export --format html --traces --out traces.html');
    const page = await openPage(pathToFileURL(join(project.dir, 'traces.html')).href);
    await page.getByRole('link', { name: /^two, o\/b/ }).click();
    await page.getByRole('link', { name: '#4' }).click();
    await page.getByText('sed -i s/old/THE-CULPRIT/').waitFor();
    expect(await page.locator('main').innerText()).toContain(HOSTILE);
    expect((await project.cli('export --format csv --traces')).code).toBe(2);
  });
});

test("the scheduler serves it behind the fleet's token, with earlier attempts and a long trace in pages", async () => {
  let isDown = true;
  const script = (request) => (isDown ? { status: 400 } : runsCommands(Array(29).fill('seq 100000'))(request));
  await withFleet(
    { tests: [{ name: 't', prompt: 'Go.', checks: { answers: { equals: 'Done.' } } }], script },
    async (fleet) => {
      await fleet.startWorker();
      const run = await fleet.submit('s -m mock/m');
      expect((await fleet.trials())[0].status).toBe('error');
      isDown = false;
      expect(await fleet.cli(['resume', '--retry-errors', '--server', fleet.server]).exited).toBe(0);
      expect(await fleet.scheduler.kill('SIGTERM')).toBe(0);
      await fleet.startScheduler([], { EVALFARM_TOKEN: TOKEN });

      const as = (password) => ({ authorization: `Basic ${btoa(`anyone:${password}`)}` });
      for (const path of ['/', '/api/view/runs']) {
        expect((await fetch(fleet.server + path)).status).toBe(401);
        expect((await fetch(fleet.server + path, { headers: as('wrong') })).status).toBe(401);
      }
      // A browser would send the password along with a request that another page made it send.
      expect(
        (await fetch(`${fleet.server}/api/runs/${run}/cancel`, { method: 'POST', headers: as(TOKEN) })).status,
      ).toBe(401);

      const page = await openPage(`${fleet.server}/#/trials/${run}.1`, {
        httpCredentials: { username: 'anyone', password: TOKEN },
      });
      expect((await rowsOf(page, 'Attempts')).map((row) => row[3])).toEqual([
        expect.stringContaining('provider error'),
        'scored 1.00',
      ]);
      expect(await page.getByRole('heading', { name: /^Turn/ }).count()).toBe(25);
      expect(await page.locator('.quote', { hasText: 'Result' }).first().innerText()).toContain('characters cut');
      await page.getByRole('button', { name: 'Next' }).click();
      await page.getByRole('heading', { name: /^Turn 30/ }).waitFor();
      await page.getByRole('link', { name: 'Attempt 1' }).click();
      await page.getByText("A provider error, which is not the agent's fault").waitFor();
    },
  );
});

test('a regrade, a broken test and a suspect check are explained, on the published page too', async () => {
  const project = new ScriptedStore();
  const plan = await project.plan({ broken: {}, typo: {} }, [target('m'), target('n')]);
  const typo = scored(0, {}, { threw: 'TypeError', reason: 'x is not a function' });
  const old = project.run(
    plan,
    ({ test }) => (test === 'typo' ? typo : error('check', 'the reference fails too')),
    0.25,
  );
  const regraded = project.regrade(old, plan, () => 1);

  const page = await openPage(`${(await startView(project)).url}#/runs/${old.id}`);
  expect(await rowsOf(page, 'Likely bugs in checks')).toEqual([
    ['typo: works', '2', 'TypeError: x is not a function', '#3'],
  ]);
  expect((await rowsOf(page, 'Errors'))[0][2]).toBe('check, in the test broken: the reference fails too');
  await page.getByText(`evalfarm regrade ${old.id}`).waitFor();
  await page.getByText('Of 4 trials, 2 had no score.').waitFor();
  expect(await violationsIn(page)).toEqual([]);
  await page.getByRole('link', { name: '#3' }).click();
  await page.getByRole('link', { name: `${regraded.id}.3` }).click();
  await page.getByRole('link', { name: `${old.id}.3` }).waitFor();

  await project.output('export --out board.html');
  const published = await openPage(pathToFileURL(join(project.dir, 'board.html')).href);
  expect((await rowsOf(published, 'Leaderboard')).map((row) => row.at(-1))).toEqual(['$0.50', '$0.50']);
  await published.getByText('Every trial has a score, and none').waitFor();
});

test('many trials come in pages, and too many traces for one file are refused', async () => {
  const rows = Array.from({ length: 5001 }, (_, index) => `m${index % 3},t${Math.floor(index / 3)},${index % 2}`);
  const project = new Project({ 'many.csv': ['model,test,score', ...rows].join('\n') });
  const [run] = (await project.json('import many.csv')).runs;
  const page = await openPage(`${(await startView(project)).url}#/runs/${run}/trials`);
  expect(await rowsOf(page, 'Trials')).toHaveLength(50);
  await page.getByRole('button', { name: 'Last' }).click();
  await page.getByText('Page 101 of 101, 5,001 trials').waitFor();
  await page.getByRole('link', { name: '#5001' }).click();
  await page.getByText('There is no trace.').waitFor();
  await page.goto(page.url().replace(/#.*/, `#/runs/${run}/tests?page=99`));
  expect(await rowsOf(page, 'Tests by targets')).toHaveLength(1667 % 50);
  expect(await project.cli('export --format html --traces')).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('5000'),
  });
});
