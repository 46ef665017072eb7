// What regrades, imports, searches and the views across runs make of overrides.
import * as api from '@evalfarm/api';
import { finishTrial, regradeChanges, StoreResults, saveAttempt, saveEvent } from '@evalfarm/results';
import { DEFAULT_LIMITS, emptyResult, NO_USAGE, overrideLine } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { renderRegrade } from '../packages/cli/src/output/comparison.ts';
import { openPage, startView } from './support/pages.ts';
import { ScriptedStore, scored, target } from './support/scripted-store.ts';

const WHY = { reason: 'the check is wrong', by: 'tester' };
const OUTCOMES = { a: scored(0, {}, { reason: 'twelve is off' }), b: 1, c: 0 };
const asBefore = ({ test }) => OUTCOMES[test];

/** Trial 1 has its check passed, trial 2 is failed as a whole, and the test `c` is set aside. */
async function decidedRun() {
  const project = new ScriptedStore();
  const plan = await project.plan({ a: {}, b: {}, c: {} });
  const run = project.run(plan, asBefore);
  const results = new StoreResults(project.store);
  await results.override('1', { check: 'works', score: 1, ...WHY });
  await results.override('2', { score: 0, reason: 'it guessed', by: 'tester' });
  await results.setAside(run.id, { test: 'c', ...WHY });
  const say = async (args) => (await project.output(args)).stdout;
  return { project, plan, run, id: run.id, results, say, cwd: project.dir };
}

test("a regrade's changes compare the original verdicts of all tests", async () => {
  const { project, plan, run, id, results } = await decidedRun();
  const changesBy = async (outcomeOf) => {
    const regrade = project.regrade(run, plan, outcomeOf);
    const changes = await regradeChanges(results.trials(id), results.trials(regrade.id));
    return renderRegrade({ ...(await results.summary(regrade.id)), ...changes });
  };
  expect(await changesBy(asBefore)).toBe('No score changed, going by the original verdicts of all tests.');
  expect(await changesBy(() => 1)).toMatch(/from 0.33 to 1.00.*a: works.*c: works[^\n]*$/s);
});

test('the leaderboard and trends say where a score has overrides, and where a regrade ignores them', async () => {
  const { project, plan, run, id, results, say } = await decidedRun();
  expect(await say('leaderboard')).toContain('a m: 2 trials overridden.');
  expect(await say('report --trend')).toContain(`In run ${id}: 2 trials overridden; 1 test set aside`);

  const regrade = project.regrade(run, plan, asBefore);
  const warning = `the score ignores what is overridden or set aside in run ${id}`;
  expect(await say('leaderboard')).toContain(`a m: ${warning}.`);
  expect(await say('report --trend')).toContain(`In run ${regrade.id}: ${warning}`);
  for (const args of [`override ${id}.2 --fail`, `set-aside c --run ${id}`])
    expect(await say(`${args} --reason x`)).toContain(`warning: run ${regrade.id} graded this work again`);

  const marks = async () =>
    [(await results.standings()).targets[0], (await results.trend())[0].runs[0]].map((one) => [
      one.overridden,
      one.overridesNotTaken,
    ]);
  for (const number of [1, 2])
    expect(await results.override(`${regrade.id}.${number}`, { score: 1, ...WHY })).not.toHaveProperty('supersededBy');
  expect(await marks()).toEqual(Array(2).fill([2, [id]]));
  await results.setAside(regrade.id, { test: 'c', ...WHY });
  expect(await marks()).toEqual(Array(2).fill([2, undefined]));
});

test("a target is not marked for another's overrides", async () => {
  const project = new ScriptedStore();
  const results = new StoreResults(project.store);
  project.run(await project.plan({ a: {} }, [target('m'), target('n')]), () => 0);
  const { model } = await results.override('1', { score: 1, ...WHY });
  expect((await results.standings()).targets.filter((one) => one.overridden)).toMatchObject([{ model }]);
  expect((await results.trend()).filter(({ runs }) => runs[0].overridden)).toMatchObject([{ model }]);
});

test.each(['run.jsonl', 'run.csv', 'run.evalfarm'])('importing %s says when its overrides differ', async (out) => {
  const { project, id, results, say, cwd } = await decidedRun();
  // Its name is not its hash, which a bundle demands.
  project.store.sql("DELETE FROM blobs WHERE hash = 'snapshot'").run();
  await api.exportRun({ cwd, out });
  const differing = async (store) => (await api.importResults(out, { cwd, store })).overridesDiffer;
  expect([await differing(), await differing('other'), await differing('other')]).toEqual(Array(3).fill(undefined));
  const [whole] = (await api.listOverrides({ cwd, store: 'other' })).trials[1].overrides;
  expect(overrideLine(whole)).toMatch(/^the whole trial: 1.00 → 0.00 — it guessed \(tester/);

  await api.undoSetAside('c', { cwd, store: 'other' });
  expect(await differing('other')).toEqual([id]);
  await results.override('2', { score: 0.5, ...WHY });
  expect(await differing()).toEqual([id]);
  if (out === 'run.jsonl') expect(await say(`import ${out}`)).toMatch(`run "evalfarm delete ${id}" and import again`);
});

test.each(['run.jsonl', 'run.csv'])('%s keeps the tokens of attempts that do not count', async (out) => {
  const project = new ScriptedStore();
  const { store, dir: cwd } = project;
  const { id } = project.run(await project.plan({ retried: {}, cancelled: {}, plain: {} }), () => undefined);
  const attempt = (number, inputTokens, counts) => {
    const [trial, usage] = [`${id}.${number}`, { ...NO_USAGE, inputTokens, outputTokens: 10 }];
    const result = { ...emptyResult('w', DEFAULT_LIMITS, scored(1)), usage };
    saveEvent(store, { type: 'call', trial, attempt: result.attempt, worker: 'w', at: 1, seq: 0, usage, costUsd: 1 });
    if (!counts) return;
    saveAttempt(store, trial, result);
    finishTrial(store, trial, result);
  };
  store.transaction(() => {
    attempt(1, 800, false);
    attempt(1, 500, true);
    attempt(2, 30, false);
    attempt(3, 4, true);
  });
  await new StoreResults(store).cancel(id);
  await api.exportRun({ cwd, out });
  await api.importResults(out, { cwd, store: 'other' });
  using other = api.openResults({ cwd, store: 'other' });
  expect((await other.summary(id)).usage).toMatchObject({ inputTokens: 1334, outputTokens: 40 });
  expect(await other.trial('1')).toMatchObject({ usage: { inputTokens: 500 }, totalUsage: { inputTokens: 1300 } });
  expect(await other.trial('3')).not.toHaveProperty('totalUsage');
});

test('a search reads what overrides hide or add, and marks its hits', async () => {
  const { say, cwd } = await decidedRun();
  const found = async (text) =>
    (await api.search(text, { cwd, in: ['reasons'] })).hits.map(({ test, mark, matches }) => [
      test,
      mark,
      matches[0].source,
    ]);
  expect(await found('twelve')).toEqual([['a', 'overridden', 'overridden check works']]);
  expect(await found('guessed')).toEqual([['b', 'overridden', 'override of the whole trial']]);
  await api.setAside('a', { cwd, ...WHY });
  expect(await say('search twelve')).toContain('passed, set aside\n');
  expect((await api.failures({ cwd })).causes).toMatchObject([{ pattern: 'overridden as a whole: it guessed' }]);
});

test("a search finds a flag's kind, and names the known checks, places and outcomes", async () => {
  const project = new ScriptedStore();
  const { store, dir: cwd } = project;
  const { id } = project.run(await project.plan({ a: {} }), () => undefined);
  const result = { ...emptyResult('w', DEFAULT_LIMITS, scored(1)), flags: [{ kind: 'edited-tests', message: 'a.py' }] };
  saveAttempt(store, `${id}.1`, result);
  finishTrial(store, `${id}.1`, result);
  expect((await api.search('edited-tests', { cwd, in: ['reasons'] })).hits).toMatchObject([{ test: 'a' }]);
  expect((await api.search('a.py', { cwd, check: 'works' })).hits).toEqual([]);
  await expect(api.search('x', { cwd, in: ['foo'] })).rejects.toThrow(/^Unknown place "foo". Known: conversation, /);
  for (const find of [(options) => api.search('x', options), api.failures]) {
    await expect(find({ cwd, check: 'nope' })).rejects.toThrow('Unknown check "nope". Known: works.');
    await expect(find({ cwd, outcome: 'lost' })).rejects.toThrow('Unknown outcome "lost"');
  }
});

test('two trials side by side, and the pages of a search and of trends, have the marks', async () => {
  const { project, id, say } = await decidedRun();
  expect(await say('show 1 3')).toMatch(
    /Score +1.00, overridden from 0.00 +0.00, set aside\n.*works +passed, overridden +failed\n/s,
  );
  const { url } = await startView(project);
  const page = await openPage(`${url}#/runs/${id}/search?text=twelve`);
  await page.locator('.hit h3').getByText('overridden').waitFor();
  await page.goto(`${url}#/trials/${id}.1/beside?other=${id}.3`);
  for (const mark of ['overridden', 'set aside']) await page.locator('.summaries').getByText(mark).waitFor();
  await page.locator('.checks').getByText('overridden', { exact: true }).waitFor();
  await page.goto(`${url}#/trends`);
  await page.getByText('2 trials overridden; 1 test set aside').waitFor();
});
