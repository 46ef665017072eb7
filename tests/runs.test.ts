// Listing, naming, labelling and deleting runs, in a store and through a scheduler.
import { join } from 'node:path';
import { addSubmission, findRun, pruneStore, Store, saveAttempt } from '@evalfarm/results';
import { DEFAULT_LIMITS, emptyResult } from '@evalfarm/shared';
import * as api from 'evalfarm/api';
import { describe, expect, test } from 'vitest';
import { recordedCommand } from '../packages/api/src/provenance.ts';
import { hideRun } from '../packages/results/src/store/run-removal.ts';
import { allAtOnce } from '../packages/results/src/store/steps.ts';
import { removeUnusedBlobs, suspectAllBlobs } from '../packages/results/src/store/unused-blobs.ts';
import { suiteCommits } from '../packages/suites/src/git/suite-commits.ts';
import { startFleet } from './support/fleet.ts';
import { Repository } from './support/repository.ts';
import { exportedRun } from './support/results.ts';
import { ScriptedStore, scored } from './support/scripted-store.ts';

const SUITE = JSON.stringify({ tests: [{ name: 't', prompt: 'p', checks: { works: { equals: 'yes' } } }] });
const idsOf = ({ runs }) => runs.map(({ run }) => run);

async function serve(project) {
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  return fleet;
}

describe.each(['a store', 'a scheduler'])('in %s', (where) => {
  /** Two nights named "night", and a later run with no name. */
  async function threeRuns() {
    const project = new ScriptedStore();
    const plan = await project.plan({ t1: {}, t2: {} }, undefined, 4);
    const night = (score, labels) =>
      project.run({ ...plan, origin: { ...plan.origin, name: 'night', labels } }, () => score).id;
    const ids = [night(1, { team: 'a', ci: '' }), night(0, { team: 'b' }), project.run(plan, () => 0.5).id];
    const options = { cwd: project.dir, server: where === 'a store' ? undefined : (await serve(project)).server };
    return { project, plan, ids, options };
  }

  test('runs are listed, named and labelled, and a name works as an id does', async () => {
    const { project, ids, options } = await threeRuns();
    const [first, second, third] = ids;
    const list = async (query) => idsOf(await api.listRuns({ ...options, ...query }));
    expect(await list({})).toEqual([third, second, first]);
    expect(await api.listRuns({ ...options, name: 'night', limit: 1 })).toMatchObject({
      total: 2,
      runs: [{ run: second, name: 'night', labels: { team: 'b' }, state: 'finished', total: 8, failed: 8, tests: 2 }],
    });
    expect(await list({ labels: { team: '' } })).toEqual([second, first]);
    expect(await list({ labels: { team: 'a', ci: '' } })).toEqual([first]);
    expect(await list({ labels: { team: 'b', ci: '' } })).toEqual([]);

    const runOf = async (run) => (await api.report({ ...options, run })).run;
    expect([await runOf('night'), await runOf('latest')]).toEqual([second, third]);
    const unique = first.slice(0, -1);
    if (ids.filter((id) => id.startsWith(unique)).length === 1) expect(await runOf(unique)).toBe(first);
    await expect(runOf(first.slice(0, 4))).rejects.toThrow(`could be any of 3 runs: ${third}, ${second}, ${first}`);
    await expect(runOf('nihgt')).rejects.toThrow(/Unknown run "nihgt".*Names: night/);

    const name = 'feature/x 1.2 ü?';
    await api.editRun(first, { ...options, name, labels: { team: 'c', pr: 'a=b' }, removeLabels: ['ci'] });
    expect(await api.report({ ...options, run: name })).toMatchObject({ run: first, name });
    expect((await api.report({ ...options, run: name })).labels).toEqual({ team: 'c', pr: 'a=b' });
    expect(await list({ labels: { pr: 'a=b' } })).toEqual([first]);
    for (const [given, trial] of [
      [`${name}.3`, `${first}.3`],
      ['latest.2', `${third}.2`],
    ])
      expect((await api.show(given, options)).trial).toBe(trial);
    expect((await api.compare(name, 'night:m', options)).pairs).toMatchObject([{ difference: -1 }]);
    expect(await project.view('runs/night')).toMatchObject({ id: second, name: 'night', labels: { team: 'b' } });
    expect((await project.view('runs?search=team%3Dc')).items).toMatchObject([{ id: first, name }]);

    for (const [edit, message] of [
      [{ name: 'latest' }, 'always means the latest run'],
      [{ name: second }, "would be taken for a run's id"],
      [{ name: 'a:b' }, 'has no ":"'],
      [{ labels: { 'a b': '' } }, 'expected a key'],
      [{ labels: { a: '\u001b[2J' } }, 'expected one line'],
      [{ name: 'kept out', removeLabels: ['nope'] }, 'Unknown label "nope". Known: team, pr'],
    ])
      await expect(api.editRun(first, { ...options, ...edit })).rejects.toThrow(message);
    expect(await api.editRun(name, { ...options, name: null })).toMatchObject({ run: first, name: null });
  });

  test('a baseline that names the judged run itself means the one before it', async () => {
    const { ids, options } = await threeRuns();
    const verdict = async (run, baseline) => (await api.report({ ...options, run, baseline })).gates[0].verdict;
    expect([await verdict('night', 'night'), await verdict('latest', 'night')]).toEqual(['fail', 'pass']);
    expect((await api.report({ ...options, baseline: 'latest' })).gates[0].message).toContain('from 0.00 to 0.50');
    await expect(verdict(ids[0], 'night')).rejects.toThrow('no such run comes before it');
  });

  test('deleting never guesses, spares a run that is going on, and takes only what nothing else uses', async () => {
    const { project, ids, options } = await threeRuns();
    const { store } = project;
    const [first, second, third] = ids;
    store.putBlobs([['own', Buffer.from('12345')]]);
    saveAttempt(store, `${first}.1`, { ...emptyResult('w', DEFAULT_LIMITS, scored(1)), trace: 'own' });

    await expect(api.deleteRuns([third, 'night'], options)).rejects.toThrow(`any of 2 runs: ${second}, ${first}`);
    await expect(api.deleteRuns([third, 'nope'], options)).rejects.toThrow('Unknown run "nope"');
    {
      using _running = store.locks.lockRun(second);
      await expect(api.deleteRuns([first, second], options)).rejects.toThrow(`Run ${second} is going on`);
    }
    expect((await api.listRuns(options)).total).toBe(3);

    expect(await api.deleteRuns([first], options)).toEqual({ runs: [first], artifacts: 1, bytes: 5 });
    expect(store.hasBlob('snapshot')).toBe(true);
    expect((await api.deleteRuns(['night', 'latest'], options)).runs).toEqual([second, third]);
    const tables = ['runs', 'tests', 'targets', 'trials', 'attempts', 'calls', 'plan_blobs', 'blobs', 'unused_blobs'];
    expect(tables.filter((table) => store.sql(`SELECT 1 FROM ${table}`).get())).toEqual([]);
  });

  test('import and gc work, and say the same', async () => {
    const { project, ids, options } = await threeRuns();
    const whole = exportedRun('r', { m: '10 1e' }, { runTrials: 4, runStarted: '2020-01-01T00:00:00Z' });
    project.write({ 'part.jsonl': whole.split('\n')[0], 'whole.jsonl': whole });
    project.write({ 'r.csv': '\ufeffModel;Test;Score;Mood\r\nm;t;0,5;fine\r\n' });
    expect(await api.importResults('part.jsonl', options)).toMatchObject({ partial: [{ run: 'r', missing: 3 }] });
    await api.editRun('r', { ...options, name: 'theirs' });
    expect(await api.importResults('whole.jsonl', options)).toEqual({
      ...{ runs: ['r'], skipped: [], completed: ['r'], received: [], partial: [], ignoredColumns: [] },
      ...{ trials: 4, passed: 2, errors: 1, models: 1, tests: 2 },
    });
    expect(await api.importResults('part.jsonl', options)).toMatchObject({ runs: [], skipped: ['r'], trials: 0 });
    expect(await api.importResults('r.csv', options)).toMatchObject({ trials: 1, ignoredColumns: ['mood'] });
    expect(await api.report({ ...options, run: 'theirs' })).toMatchObject({ run: 'r', score: 0.75, errors: 1 });

    // With no engine to reach, a local gc leaves this machine's containers alone.
    const gc = (flags) =>
      project.json(
        `gc --older-than 30d ${flags}${options.server ? `--server ${options.server}` : '--store .evalfarm/store'}`,
        {
          env: { DOCKER_HOST: `unix://${project.dir}/none.sock` },
        },
      );
    expect(await gc('--dry-run ')).toMatchObject({ runs: ['r'], containers: [] });
    expect(await gc('')).toMatchObject({ runs: ['r'], artifacts: 0 });
    expect(idsOf(await api.listRuns(options))).toEqual([expect.any(String), ...ids.toReversed()]);
  });
});

test('a regrade outlives its original with its date, unless it takes scores from that', async () => {
  const project = new ScriptedStore();
  const options = { cwd: project.dir };
  const plan = await project.plan({ t1: {}, t2: {} });
  const old = project.run(plan, () => 0);
  project.store.sql('UPDATE runs SET created_at = 1000').run();
  const later = project.run(plan, () => 0.5);
  const middle = project.regrade(old, plan, () => 0.2);
  const whole = project.regrade(middle, plan, () => 1);
  const part = project.regrade(whole, { ...plan, tests: plan.tests.slice(0, 1) }, () => 0.8);
  const points = async () =>
    (await api.trend(options)).targets[0].runs.map(({ run, score, started }) => [run, score, started]);
  const before = await points();
  expect(before).toEqual([
    [part.id, 0.9, new Date(1000).toISOString()],
    [later.id, 0.5, expect.any(String)],
  ]);

  await expect(api.deleteRuns([whole.id], options)).rejects.toThrow(`that its regrade ${part.id} left out`);
  for (const { id } of [middle, old]) {
    await api.deleteRuns([id], options);
    expect(await points()).toEqual(before);
  }
  expect(project.store.hasBlob('snapshot')).toBe(true);

  project.store.sql('UPDATE runs SET created_at = 2000 WHERE id = ?').run(whole.id);
  project.store.sql('UPDATE attempts SET started_at = 2000').run();
  expect((await pruneStore(project.store, { ageMs: 3_600_000 })).runs).toEqual([]);
  expect((await api.deleteRuns([whole.id, part.id], options)).runs).toHaveLength(2);
});

test('a run that waits for a scheduler which is down counts as going on', async () => {
  const project = new ScriptedStore();
  const { id } = project.run(await project.plan({ t: {} }), () => undefined);
  addSubmission(project.store, id, 1000);
  await expect(api.deleteRuns([id], { cwd: project.dir })).rejects.toThrow('is going on');
  await api.cancel({ cwd: project.dir });
  expect((await api.deleteRuns([id], { cwd: project.dir })).runs).toEqual([id]);
});

test('a blob that a result comes to use while gc works is kept', async () => {
  const project = new ScriptedStore();
  const { store } = project;
  const { id } = project.run(await project.plan({ t: {} }), () => 1);
  const result = (trace) => ({ ...emptyResult('w', DEFAULT_LIMITS, scored(1)), trace });
  const running = result();
  saveAttempt(store, `${id}.1`, running);
  store.putBlobs(['new attempt', 'new result', 'unused'].map((hash) => [hash, Buffer.from(hash)]));
  allAtOnce(suspectAllBlobs(store));
  const removal = removeUnusedBlobs(store);
  // Its first step has read every attempt.
  removal.next();
  saveAttempt(store, `${id}.1`, result('new attempt'));
  saveAttempt(store, `${id}.1`, { ...running, trace: 'new result' });
  expect(allAtOnce(removal)).toEqual({ artifacts: 1, bytes: 6 });
});

test('the rows of a deletion that was cut short do not stop an import of the same run', async () => {
  const project = new ScriptedStore().write({ 'r.jsonl': exportedRun('r', { m: '10' }) });
  await api.importResults('r.jsonl', { cwd: project.dir });
  project.store.uncheckedTransaction(() => hideRun(project.store, 'r'));
  expect(await api.importResults('r.jsonl', { cwd: project.dir })).toMatchObject({ runs: ['r'], trials: 2 });
  expect(project.store.sql('PRAGMA foreign_key_check').all()).toEqual([]);
});

test('a run records who started it, the command and the commit, and the command line manages it', async () => {
  const project = new Repository();
  const commit = project.commit({ 's.eval.json': SUITE, '.gitignore': '.evalfarm\n' });
  const fleet = await serve(project);
  Object.assign(project.env, { EVALFARM_SERVER: fleet.server, EVALFARM_USER: 'ci' });
  const words = 'run s -a nop --detach --name night --label team=infra --label ci';
  const started = await project.json(`${words} --env TOKEN=hunter2`);
  const facts = {
    name: 'night',
    labels: { team: 'infra', ci: '' },
    startedBy: 'ci',
    command: `evalfarm ${words} --env TOKEN --json`,
    commits: [{ commit, dirty: false }],
  };
  expect(started).toMatchObject(facts);
  expect((await project.json('runs --label team=infra')).runs).toMatchObject([{ run: started.run, ...facts }]);
  expect((await project.output('runs')).stdout).toMatch(
    new RegExp(
      `${started.run} +night +running +s +nop +0/1 +ci +${commit.slice(0, 7)} +team=infra, ci +evalfarm run s`,
    ),
  );
  expect((await project.output('rename night day')).stdout).toBe(`Run ${started.run} is named day.\n`);
  expect((await project.json('label day pr=7 --remove ci')).labels).toEqual({ team: 'infra', pr: '7' });
  expect((await project.output('delete day', { exitCode: 2 })).stderr).toContain('is going on');
  expect((await project.output('run s -a nop --name a:b', { exitCode: 2 })).stderr).toContain('--name: expected');

  await project.output('cancel day');
  await fleet.scheduler.waitForOutput('run ended');
  using store = Store.open(join(project.dir, '.evalfarm/store'));
  expect(JSON.stringify(findRun(store))).not.toContain('hunter2');
  expect((await project.output('delete day')).stdout).toContain('Deleted 1 run');
  expect((await fetch(`${fleet.server}/api/runs/day`, { method: 'DELETE' })).status).toBe(400);
});

test('a commit is recorded only for a suite that git can see, and says whether the tree was dirty', async () => {
  const project = new Repository({ 's.eval.json': SUITE, 'vendor/v.eval.json': SUITE });
  const commits = (...suites) => suiteCommits(suites, project.dir);
  expect(await commits('s')).toEqual([]);
  project.git('init', '-q');
  expect(await commits('s')).toEqual([]);
  const commit = project.commit({ 's.eval.json': SUITE, '.gitignore': 'vendor\n' });
  expect(await commits('vendor')).toEqual([]);
  expect(await commits('s', 'vendor')).toMatchObject([{ commit, dirty: false }]);
  project.write({ 'files/new.txt': '' });
  expect(await commits('s')).toMatchObject([{ commit, dirty: true }]);
});

test.each([
  [['--redis', 'redis://:pw@host'], "--redis '***'"],
  [['--redis=host?password=pw'], "'--redis=***'"],
  [['--env', 'A=pw', '--env=B=pw', '--env', 'C'], '--env A --env=B --env C'],
  [['--install', 'pip install -i https://me:p/w@host/simple'], "--install 'pip install -i https://***@host/simple'"],
  [['--install', 'NPM_TOKEN=pw npm ci'], "--install 'NPM_TOKEN=*** npm ci'"],
  [['--notify', 'http://127.0.0.1:9/a', '--notify=http://127.0.0.1:9/b'], "--notify '***' '--notify=***'"],
  [['--label', 'x=value-of-a-key-in-the-environment'], "--label '***'"],
  [['-m', 'o/m?maxTokens=5', '-a', 'codex@1.2', "it's"], "-m 'o/m?maxTokens=5' -a codex@1.2 'it'\\''s'"],
])('a recorded command has no secret: %j', (words, recorded) => {
  expect(recordedCommand(words, { SOME_KEY: 'value-of-a-key-in-the-environment' })).toBe(recorded);
});
