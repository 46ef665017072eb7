import { expect, onTestFinished, test } from 'vitest';
import { until } from './services/process.ts';
import { startFleet } from './support/fleet.ts';
import { openPage, rowsOf, startView, violationsIn } from './support/pages.ts';
import { latch, Project } from './support/project.ts';

const PRICE = { price: { input: 100, output: 100 } };
const MODELS = ['good', 'half', 'poor'];
const RACE = `s -a direct ${MODELS.map((name) => `-m o/${name}`).join(' ')} --race`;
const named = (name) => ({ agent: 'direct', model: `o/${name}` });

/** Each test has two checks. The model good passes both, half passes one, and poor none. */
async function projectWith(count, script = () => undefined) {
  const tests = Array.from({ length: count }, (_, index) => ({
    name: `t${index}`,
    prompt: `t${index}`,
    checks: { one: { answer: true, contains: 'one' }, two: { answer: true, contains: 'two' } },
  }));
  const answers = { good: 'one two', twin: 'one two', half: 'one', poor: 'no' };
  const project = new Project({ 's.eval.json': JSON.stringify({ tests }) });
  await project.provider(async (request) => (await script(request)) ?? { text: answers[request.model] }, {
    models: Object.fromEntries(Object.keys(answers).map((name) => [`o/${name}`, PRICE])),
  });
  const calls = (model) => project.requests.filter((one) => one.model === model && /^t\d/.test(one.prompt));
  return { project, calls };
}

const DROPS = [
  { ...named('good'), standing: 'won', blocks: 13 },
  { ...named('half'), standing: 'dropped', blocks: 13, beatenBy: [named('good')] },
  { ...named('poor'), standing: 'dropped', blocks: 6, beatenBy: [named('good')] },
];

test('a race names its winner, pays for no more than it needs, and marks every partial score', async () => {
  const { project, calls } = await projectWith(30);
  const summary = await project.json(`run ${RACE} --concurrency 1 --budget 100`);
  expect(summary).toMatchObject({ total: 90, pending: 0, race: { winner: named('good'), targets: DROPS } });
  expect(summary.race.savedTrials).toBe(summary.cancelled);
  expect(summary.race.savedUsd).toBeCloseTo(summary.cancelled * (summary.costUsd / (90 - summary.cancelled)), 1);
  expect(calls('poor').length).toBeLessThanOrEqual(6 + 2);
  expect(calls('good').length).toBeLessThanOrEqual(13 + 3);
  expect(calls('good').map(({ prompt }) => prompt)).not.toEqual(calls('good').map((_, index) => `t${index}`));

  const { stdout } = await project.output('report');
  expect(stdout).toContain('direct o/good won the race, at 95% confidence, after 13 of 30 blocks');
  expect(stdout).toContain('direct o/poor was dropped after 6 blocks, beaten by direct o/good');
  expect(stdout).toMatch(/o\/half .* 0\.50 \(partial\)/);
  expect(stdout).not.toContain('To finish');
  expect(await project.json('status')).toMatchObject({ state: 'finished' });

  const before = project.requests.length;
  expect(await project.json('resume --retry-errors')).toMatchObject({ race: summary.race });
  expect(project.requests.length).toBe(before);
  expect((await project.output('regrade')).stdout).toMatch(
    /o\/half .* \(partial\).*The original run stopped targets early/s,
  );
  expect(await project.json('report --trend')).toEqual({ targets: [] });
  expect((await project.output('report --by suite')).stdout).toContain('These figures are partial');

  // The winner has these six already, so it gets its first point from reused trials alone.
  const six = calls('good')
    .slice(0, 6)
    .map(({ prompt }) => `--test ${prompt}`);
  await project.output(`run s -a direct -m o/good ${six.join(' ')} --reuse`);
  expect(await project.json('report --trend')).toMatchObject({ targets: [{ runs: [{ scoredTests: 6 }] }] });
});

test('equal targets tie, and retrying the errors of a race lets it decide again', async () => {
  const state = { isDown: true };
  const { project } = await projectWith(10, ({ model, prompt }) =>
    state.isDown && model === 'poor' && /^t[0-5]/.test(prompt) ? { status: 400, text: 'not now' } : undefined,
  );
  const first = await project.json('run s -a direct -m o/good -m o/twin -m o/poor --race', { exitCode: 3 });
  expect(first).toMatchObject({
    errors: 6,
    cancelled: 0,
    race: { winner: null, result: 'undecided', mostlyErrors: [named('poor')] },
  });
  state.isDown = false;
  const { race } = await project.json('resume --retry-errors');
  expect(race).toMatchObject({ winner: null, result: 'tie', blocks: 10 });
  expect(race.targets.map(({ standing }) => standing)).toEqual(['tied', 'tied', 'dropped']);
});

test('a race on three workers survives a killed scheduler, and the dashboard shows it narrow', async () => {
  const held = latch();
  onTestFinished(held.open);
  const { project, calls } = await projectWith(30, async ({ model }) => {
    if (model === 'good' && calls('good').length > 10) await held.opened;
  });
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  await Promise.all([1, 2, 3].map(() => fleet.startWorker(['--slots', '1'])));
  const run = await fleet.submit(RACE);
  await until(async () => (await fleet.status()).race.targets[2].standing === 'dropped');

  const page = await openPage(`${(await startView(project)).url}#/runs/${run}`);
  const standings = async () => (await rowsOf(page, 'Race')).map((row) => row[1].replace(/\W/g, ''));
  await expect.poll(standings, { timeout: 60_000 }).toEqual(['racing', 'racing', 'dropped']);
  expect(await violationsIn(page)).toEqual([]);

  await fleet.scheduler.kill();
  held.open();
  await fleet.startScheduler();
  await until(async () => (await fleet.status()).state === 'finished');
  expect((await fleet.status()).race).toMatchObject({ winner: named('good'), targets: DROPS });
  const prompts = calls('good').map(({ prompt }) => prompt);
  expect(new Set(prompts).size).toBe(prompts.length);
  await expect.poll(standings, { timeout: 60_000 }).toEqual(['won', 'dropped', 'dropped']);
});

test('a target stops once its interval is narrow enough', async () => {
  const { project, calls } = await projectWith(60);
  const { targets, stopping } = await project.json('run s -a direct -m o/good --stop-at-width 0.2 --concurrency 2');
  const [{ interval, scoredTests, partial }] = targets;
  expect(interval[1] - interval[0]).toBeLessThanOrEqual(0.2);
  expect({ partial, stopping }).toMatchObject({ partial: true, stopping: { savedTrials: 60 - scoredTests } });
  expect(calls('good').length).toBeLessThanOrEqual(30 + 7);
});

test('only a test whose first repeats disagree gets the rest, and its score stays unbiased in a regrade and an export', async () => {
  const { project, calls } = await projectWith(2, ({ prompt }) => {
    const isFirst = calls('good').filter((one) => one.prompt === 't1').length === 1;
    return prompt === 't1' && isFirst ? { text: 'no' } : undefined;
  });
  // Of the orders of one 0 and five 1s that disagree in their first three, a third begin with the 0.
  const figures = { targets: [{ score: expect.closeTo((1 + 2 / 3) / 2), passAtK: { 2: null } }] };
  const summary = await project.json(
    'run s -a direct -m o/good -n 6 --adaptive-repeats --concurrency 1 --min-score 0.8',
  );
  expect(summary).toMatchObject({ ...figures, cancelled: 3, unneeded: 3, gates: [{ verdict: 'pass' }] });
  expect(
    calls('good')
      .map(({ prompt }) => prompt)
      .sort(),
  ).toEqual([...Array(3).fill('t0'), ...Array(6).fill('t1')]);
  await project.output('export --out run.jsonl');
  await project.output('import run.jsonl --store other');
  expect(await project.json('report --store other')).toMatchObject(figures);
  expect(await project.json('regrade')).toMatchObject(figures);
});

test('the dashboard compares a run with adaptive repeats by its first three, as compare does', async () => {
  const { project, calls } = await projectWith(1, ({ model }) =>
    model === 'good' && calls('good').length <= 2 ? { text: 'no' } : undefined,
  );
  const a = await project.json('run s -a direct -m o/good -n 6 --adaptive-repeats --concurrency 1');
  const b = await project.json('run s -a direct -m o/twin');
  const { url } = await startView(project);
  const page = await openPage(url);
  const view = await page.evaluate(
    async (path) => (await fetch(path)).json(),
    `/api/view/compare?a=${a.run}&b=${b.run}`,
  );
  const third = expect.closeTo(1 / 3);
  expect(view).toMatchObject({ pairs: [{ a: { score: third } }], detail: { moved: { items: [{ a: third, b: 1 }] } } });
});

test('a rule that cannot work is refused', async () => {
  const { project } = await projectWith(1);
  for (const [flags, message] of Object.entries({
    '--race': 'needs more than the 1 target given',
    '-m o/half --race --best 2': 'A race for the best 2',
    '--best 2': '--best is for a race',
    '--race --adaptive-repeats': 'Choose between --race and --adaptive-repeats',
    '--adaptive-repeats -n 3': 'needs -n 4 or more',
    '--race --confidence 95': 'such as 0.95',
  }))
    expect((await project.output(`run s -m o/good ${flags} --dry-run`, { exitCode: 2 })).stderr).toContain(message);
});

test('a dry run names the rule, and says when it cannot save anything', async () => {
  const { project } = await projectWith(1);
  const { stdout, stderr } = await project.output(`run ${RACE} --dry-run`);
  expect(stdout).toMatch(/at most 3 trials.*with --race/);
  expect(stderr).toContain('can hardly name a winner');
});
