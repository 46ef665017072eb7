// Overriding verdicts and setting tests aside: the rules, and what the figures make of them.
import { exportRun, importResults, openResults } from '@evalfarm/api';
import { audit, findRun, minScoreGate, reopenRun, StoreResults, scoresByTarget, trialScores } from '@evalfarm/results';
import { expect, test } from 'vitest';
import { assertMayRerun } from '../packages/scheduler/src/rerun.ts';
import { error, ScriptedStore, scored, target } from './support/scripted-store.ts';

const WHY = { reason: 'the check is wrong', by: 'tester' };

const check = (name, weight, score) => ({ name, weight, score, reason: score < 1 ? `${name} is off` : null });

/** Trial 1 is of the test `a`, trial 2 of `b`, and so on. */
async function runOf(outcomes, costUsd = 0) {
  const project = new ScriptedStore();
  const plan = await project.plan(Object.fromEntries(Object.keys(outcomes).map((name) => [name, { tags: [name] }])));
  const run = project.run(plan, ({ test }) => outcomes[test], costUsd);
  return { project, plan, run, id: run.id, results: new StoreResults(project.store) };
}

test("a check's override gives the score that grading would, and undoing it leaves no trace", async () => {
  const checks = [check('heavy', 3, 0), check('light', 1, 1), check('guard', 0, 0)];
  const { results, id } = await runOf({ a: scored(0, { checks }), b: 1 });
  const before = [await results.trial('1'), await results.summary(id), await results.problems(id)];
  const scoreAfter = async (name, score) => (await results.override('1', { check: name, score, ...WHY })).score;

  expect(await scoreAfter('heavy', 0.5)).toBe(0);
  expect(await scoreAfter('guard', 1)).toBe(0.625);
  expect((await results.problems(id))[0]).toMatchObject([{ name: 'heavy', reason: 'overridden: the check is wrong' }]);
  expect(await scoreAfter('heavy', 1)).toBe(1);
  expect(await results.trial('1')).toMatchObject({
    score: 1,
    passed: true,
    original: { score: 0, passed: false },
    overrides: [
      { check: 'guard' },
      { check: 'heavy', score: 1, original: { score: 0, reason: 'heavy is off' }, ...WHY },
    ],
    history: before[0].history,
  });
  expect(await results.summary(id)).toMatchObject({ score: 1, passed: 2, overridden: 1, scoreWithoutOverrides: 0.5 });
  expect(await results.problems(id)).toEqual([[]]);

  expect((await results.override('1', { score: 0.2, ...WHY })).score).toBe(0.2);
  expect((await results.undoOverride('1', 'guard')).score).toBe(0.2);
  expect(await results.undoOverride('1')).toMatchObject({ score: 0, originalScore: 0, overrides: [] });
  expect([await results.trial('1'), await results.summary(id), await results.problems(id)]).toEqual(before);
});

test('what cannot be overridden is refused, and nothing changes', async () => {
  const twins = scored(0, { checks: [check('x', 1, 0), check('x', 1, 0)] });
  const odd = scored(0.7, { checks: [check('x', 1, 0)] });
  const { results } = await runOf({ a: 0, b: error('provider'), c: undefined, d: twins, e: odd });
  for (const [trial, request, message] of [
    ['2', {}, 'it is an error'],
    ['3', {}, 'it has not finished'],
    ['9', {}, 'Unknown trial'],
    ['1', { check: 'work' }, 'Unknown check "work". Known: works.'],
    ['4', { check: 'x' }, 'several checks named "x"'],
    ['5', { check: 'x' }, 'does not follow from its checks'],
    ['1', { score: 1.5 }, 'score'],
    ['1', { reason: ' \n' }, 'expected a reason'],
    ['1', { reason: 'x'.repeat(2001) }, 'at most 2000 characters'],
    ['1', { chek: 'works' }, 'chek'],
  ])
    await expect(results.override(trial, { score: 1, ...WHY, ...request })).rejects.toThrow(message);
  await expect(results.undoOverride('1')).rejects.toThrow('has no override');
  await expect(results.setAside('latest', { test: 'z', ...WHY })).rejects.toThrow('Unknown test "z"');
  await expect(results.undoSetAside('latest', 'a')).rejects.toThrow('is not set aside');
  expect(await results.overrides()).toMatchObject({ trials: [], setAside: [] });
});

test('a test that is set aside leaves every figure but the spend, and its trials stay readable', async () => {
  const { project, results, id } = await runOf({ a: 1, b: scored(0, { ended: 'timeout' }), c: error('check') }, 2);
  const before = await results.summary(id);
  await results.setAside(id, { test: 'b', ...WHY });
  await results.setAside(id, { test: 's/c', ...WHY });

  const figures = { total: 1, passed: 1, failed: 0, errors: 0, costUsd: 6 };
  const summary = await results.summary(id);
  expect(summary).toMatchObject({ ...figures, score: 1, scoreWithoutOverrides: 0.5, trust: { cutByLimit: 0 } });
  expect(summary.setAside).toMatchObject([{ test: 'b', ...WHY }, { test: 'c' }]);
  expect(Object.keys(summary.targets[0].tags)).toEqual(['a']);
  expect((await results.runs()).runs).toMatchObject([figures]);
  expect(await results.problems(id)).toEqual([[]]);
  for (const by of ['test', 'tag', 'check']) expect(await results.breakdown(id, by)).toMatchObject([{ score: 1 }]);
  expect((await results.standings()).targets).toMatchObject([{ score: 1, scoredTests: 1 }]);
  expect((await results.trend())[0].runs).toMatchObject([{ score: 1 }]);
  expect([...(await scoresByTarget(results.trials(id)))[0].tests.keys()]).toEqual(['a']);
  expect(await results.trial('2')).toMatchObject({ score: 0, setAside: WHY });
  expect((await project.view(`runs/${id}/trials`)).total).toBe(3);
  expect((await project.view(`runs/${id}/test?test=b`)).checks.items).toMatchObject([{ name: 'works' }]);

  reopenRun(project.store, findRun(project.store, id), { retryErrors: true });
  expect((await results.trial('3')).status).toBe('error');
  for (const name of ['b', 'c']) await results.undoSetAside(id, name);
  expect(await results.summary(id)).toEqual(before);
});

test('audits and the trends of tests follow both', async () => {
  const project = new ScriptedStore();
  const results = new StoreResults(project.store);
  const plan = await project.plan({ a: {}, b: {} }, [target('m'), target('n')], 2);
  project.run(plan, () => 1);
  const { id } = project.run(plan, () => 0);
  const moved = async () => (await results.trend())[0].tests.map(({ test }) => test);
  const suspects = async () =>
    [(await audit(results.trials(id))).findings, (await project.view(`runs/${id}/audit`)).findings.items].map(
      (findings) => findings.map(({ test }) => test),
    );
  expect(await moved()).toEqual(['a', 'b']);
  expect(await suspects()).toEqual([
    ['a', 'b'],
    ['a', 'b'],
  ]);
  await results.setAside(id, { test: 'a', ...WHY });
  expect(await moved()).toEqual(['b']);
  expect(await suspects()).toEqual([['b'], ['b']]);
  for await (const { trial, test, repeat } of results.trials(id))
    if (test === 'b' && repeat === 1) await results.override(trial, { check: 'works', score: 1, ...WHY });
  expect(await suspects()).toEqual([[], []]);
});

test('the pending trials of a test that is set aside keep its run unfinished', async () => {
  const { results, id } = await runOf({ a: 1, b: undefined });
  await results.setAside(id, { test: 'b', ...WHY });
  expect(await results.status()).toMatchObject({ state: 'stopped', total: 2, pending: 1 });
  await results.cancel(id);
  expect(await results.status()).toMatchObject({ state: 'finished', total: 1, cancelled: 0 });
});

test('a stopping rule and a regrade get the original verdict, and a rerun is refused', async () => {
  const { project, plan, run, results, id } = await runOf({ a: 0, b: 0 });
  await results.override('1', { score: 1, ...WHY });
  expect(trialScores(project.store, id, [1, 1])).toMatchObject([{ score: 0 }]);
  const rerun = { trial: `${id}.1`, isRunGoingOn: false };
  expect(() => assertMayRerun(project.store, run, rerun)).toThrow(`evalfarm override ${id}.1 --undo`);

  const regrade = project.regrade(run, plan, () => 0);
  const notTaken = async () => (await results.summary(regrade.id)).overridesNotTaken;
  expect(await results.summary(regrade.id)).toMatchObject({ score: 0, overridesNotTaken: [id] });
  await results.undoOverride(`${id}.1`);
  expect(await notTaken()).toBeUndefined();
  await results.setAside(id, { test: 'b', ...WHY });
  expect(await notTaken()).toEqual([id]);
  await results.setAside(regrade.id, { test: 'b', ...WHY });
  expect(await notTaken()).toBeUndefined();
});

const NASTY = '=1+1 <b>"x"</b> | \u001b[2J\nsecond line';

/** Trial 1 has an overridden check, trial 2 is failed as a whole, and the test `c` is set aside. */
async function decidedRun() {
  const made = await runOf({ a: scored(0.5, { checks: [check('hidden', 1, 0), check('y', 1, 1)] }), b: 1, c: 0 });
  await made.results.override('1', { check: 'hidden', score: 1, ...WHY });
  await made.results.override('2', { score: 0, reason: NASTY, by: 'tester' });
  await made.results.setAside('latest', { test: 'c', reason: 'ambiguous prompt', by: 'tester' });
  const exported = async (format, options) => [...(await made.results.export(made.id, format, options))].join('');
  return { ...made, exported };
}

test('every report and export says what was overridden, with the original', async () => {
  const { project, id, exported } = await decidedRun();
  const { stdout: report } = await project.output(`report --min-score 0.5 --baseline ${id}`);
  const markdown = await exported('markdown');
  for (const text of [report, markdown]) {
    expect(text).toContain('3 tests');
    expect(text).toContain('without overrides');
    expect(text).toMatch(/2 trials are overridden: .*\.1\W* from 0.50 to 1.00, .*\.2\W* from 1.00 to 0.00/);
    expect(text).toMatch(/the check "hidden": 0.00 → 1.00 — the check is wrong \(tester, [\d-]+ [\d:]+ UTC\)/);
    expect(text).toContain('ambiguous prompt');
    expect(text).not.toContain('\u001b');
  }
  expect(report).toContain('warning: set aside on a side, and so not judged: c');
  expect(report).toContain('warning: overridden: 2 trials of the baseline, 2 trials of this run');
  expect((await project.output(`compare ${id} ${id}`)).stdout).toMatch(
    /set them aside: c\n.*Overridden: 2 trials of a/,
  );
  expect((await project.view(`compare?a=${id}&b=${id}`)).withOverrides).toEqual([id]);
  expect((await project.output('show 1')).stdout).toMatch(
    /score +1.00, passed\noriginal +0.50, failed\noverridden +the check "hidden".*its own reason: hidden is off.*evalfarm shell \S+\.1\n/s,
  );

  const junit = await exported('junit');
  expect(junit).toContain('tests="3" failures="1" errors="0" skipped="1"');
  expect(junit).toContain('<skipped message="set aside: ambiguous prompt');
  expect(junit).toContain('Overridden, from a score of 0.5:');
  expect(junit).not.toContain('<b>');

  const [page, withTraces] = [await exported('html'), await exported('html', { traces: true })];
  expect(page).toContain('2 trials are overridden');
  for (const secret of ['the check is wrong', 'ambiguous prompt', 'tester']) expect(page).not.toContain(secret);
  expect(withTraces).toContain('the check is wrong');
  expect(withTraces).not.toContain('tester');
});

test('a gate says when overrides have moved the score that it judges', async () => {
  const { results, id } = await runOf({ a: 0, b: 1 });
  await results.override('1', { score: 1, ...WHY });
  expect(minScoreGate((await results.summary(id)).targets, 0.9)).toMatchObject([
    { verdict: 'pass', warnings: [expect.stringMatching(/^without overrides.* 0.50$/)] },
  ]);
});

test.each(['run.jsonl', 'run.csv', 'run.evalfarm'])(
  '%s carries them to a store, where they can be undone',
  async (file) => {
    const { project, results, id } = await decidedRun();
    // Its name is not its hash, which a bundle demands.
    project.store.sql("DELETE FROM blobs WHERE hash = 'snapshot'").run();
    await exportRun({ cwd: project.dir, out: file });
    await importResults(file, { cwd: project.dir, store: 'other' });
    using other = openResults({ cwd: project.dir, store: 'other' });
    const figures = { total: 2, passed: 1, overridden: 2, scoreWithoutOverrides: 0.5, notImported: 0 };
    expect(await other.summary(id)).toMatchObject({ ...figures, setAside: [{ test: 'c' }] });
    if (file !== 'run.csv') expect(await other.overrides()).toEqual(await results.overrides());

    for (const store of [results, other]) {
      for (const trial of ['1', '2']) await store.undoOverride(trial);
      await store.undoSetAside(id, 'c');
    }
    expect(await other.summary(id)).toMatchObject({ total: 3, passed: 1, score: 0.5 });
    if (file !== 'run.csv') expect((await other.trial('1')).checks).toEqual((await results.trial('1')).checks);
  },
);

test("an import neither loses a store's overrides nor takes ones that do not add up", async () => {
  const { project, id, exported } = await decidedRun();
  const [first, second, third] = (await exported('jsonl')).split('\n');
  const forged = JSON.stringify({ ...JSON.parse(first), score: 0.9 });
  project.write({ 'part.jsonl': third, 'whole.jsonl': [first, second, third].join('\n'), 'forged.jsonl': forged });
  const where = { cwd: project.dir, store: 'other' };
  await expect(importResults('forged.jsonl', where)).rejects.toThrow('is not what its "overrides" give');
  await importResults('part.jsonl', where);
  expect(await importResults('whole.jsonl', where)).toMatchObject({ skipped: [id] });
});

test('the command line overrides, sets aside, lists and undoes', async () => {
  const { project, results, id } = await runOf({ a: 0, b: 0 });
  const say = async (args, exitCode = 0) => {
    const { stdout, stderr } = await project.output(args, { exitCode, env: { EVALFARM_USER: 'tester' } });
    return stdout + stderr;
  };
  expect(await say('override 1 --pass', 2)).toContain('--reason');
  expect(await say('override 1 --pass --fail --reason x', 2)).toContain('cannot be used with');
  expect(await say('override 1 --check works --score 0.5 --reason close')).toContain('now has a score of 0.50');
  await say('set-aside b --reason flaky --by other');
  expect(await say('overrides')).toMatch(/a, a m: 0.00 → 0.50.*close \(tester, .*Set aside\n {2}b: flaky \(other, /s);
  expect(await say('override 1 --undo')).toContain('original score of 0.00');
  await say(`set-aside b --run ${id} --undo`);
  expect(await results.overrides()).toEqual({ run: id, trials: [], setAside: [] });
});
