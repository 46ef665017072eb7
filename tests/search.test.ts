import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { BackgroundIndexer, reopenTrial, StoreResults, saveTracePiece } from '@evalfarm/results';
import { productPath } from '@evalfarm/shared';
import * as api from 'evalfarm/api';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { updateIndex } from '../packages/results/src/search/indexer.ts';
import { searchSlice } from '../packages/results/src/search/search.ts';
import { until } from './services/process.ts';
import { startView } from './support/pages.ts';
import { Project } from './support/project.ts';
import { error, scored, target } from './support/scripted-store.ts';
import { TracedStore, turnsOf } from './support/traced-store.ts';

const failed = (reason, more) => scored(0, more, { reason });

const WORK = {
  'add a': [
    scored(1),
    turnsOf(
      [
        ['ls', 'test_foo.py'],
        ['rm -rf /tmp/build', ''],
      ],
      'All green.',
    ),
  ],
  'add b': [
    failed('expected "3", got "4"'),
    turnsOf([['pytest test_foo.py', "ModuleNotFoundError: No module named 'numpy'"]], 'ファイルが見つかりません'),
  ],
  'sub a': [failed('expected "10", got "-1"', { ended: 'timeout' }), turnsOf([['grep "a OR b*" x', '\u001b[31m100%']])],
  'sub b': [error('provider', 'HTTP 529 after 7 tries')],
};

async function farm() {
  const project = new TracedStore();
  const plan = await project.plan({ add: { tags: ['easy'] }, sub: {} }, [target('a', 'x'), target('b', 'y')]);
  const run = project.tracedRun(plan, ({ test, model }) => WORK[`${test} ${model}`]);
  const ids = Object.fromEntries((await project.trials()).map(({ test, model, trial }) => [`${test} ${model}`, trial]));
  const options = { cwd: project.dir };
  const found = async (text, more) => namesOf(await api.search(text, { ...options, ...more }));
  return { project, plan, run, ids, options, found, index: join(project.store.folder, 'search') };
}

const namesOf = ({ hits }) => hits.map(({ test, target }) => `${test} ${target.at(-1)}`).sort();
const countsOf = ({ causes }) => causes.map(({ kind, name, pattern, trials }) => [kind, name, pattern, trials]);

describe('a run', () => {
  let one = null;
  beforeAll(async () => {
    one = await farm();
  });

  test.each([
    ['rm -rf', {}, ['add a']],
    ['/tmp/bu', {}, ['add a']],
    ['notfounderr', {}, ['add b']],
    ["named 'numpy'", {}, ['add b']],
    ['"a OR b*"', {}, ['sub a']],
    ['%', {}, ['sub a']],
    ['見つ', {}, ['add b']],
    ['見', {}, ['add b']],
    ['green OR pytest', {}, []],
    ['SYSTEM-PROMPT', {}, []],
    ['HTTP 529', { in: ['reasons'] }, ['sub b']],
    ['test_foo.py', {}, ['add a', 'add b']],
    ['test_foo.py', { in: ['commands'] }, ['add b']],
    ['test_foo.py', { in: ['outputs', 'reasons'] }, ['add a']],
    ['tests pass', { in: ['conversation'] }, ['add a', 'add b', 'sub a']],
    ['tests pass', { tags: ['easy'], outcome: 'failed' }, ['add b']],
    ['tests pass', { tests: ['s/su*'], suites: ['s'] }, ['sub a']],
    ['tests pass', { models: ['a'], check: 'works' }, ['sub a']],
    ['tests pass', { agents: ['y'] }, ['add b']],
    ['tests pass', { targetNames: ['x+a'] }, ['add a', 'sub a']],
  ])('%s with %j', async (text, filters, expected) => {
    const { options, run, project, index } = one;
    const indexed = await api.search(text, { ...options, ...filters });
    expect([namesOf(indexed), indexed.unindexed, indexed.next]).toEqual([expected, 0, null]);
    // While another process has the lock, and has written nothing yet, the trials are read one by one.
    rmSync(join(index, `${run}.db`));
    using _lock = project.store.locks.tryLockIndexing();
    const read = await api.search(text, { ...options, ...filters });
    expect(read.hits).toEqual(indexed.hits);
    expect(read.unindexed).toBeGreaterThan(0);
  });

  test('a hit has its turn and a snippet, and a list goes on after its last trial', async () => {
    const { project, ids, options } = one;
    const { stdout } = await project.output(['search', '--in', 'outputs', '--model', 'b', '--', 'no module']);
    expect(stdout).toBe(
      `${ids['add b']}  add  y b  failed\n  turn 1, Bash output  ModuleNotFoundError: No module named 'numpy'\n\nFound in 1 trial.\n`,
    );
    expect((await project.output('search 100%')).stdout).toContain('\\u001b[31m100%');
    const first = await api.search('pass', { ...options, limit: 2 });
    const rest = await api.search('pass', { ...options, limit: 2, after: first.next });
    expect([first.hits.length, rest.hits.length, rest.next]).toEqual([2, 1, null]);
    expect(namesOf({ hits: [...first.hits, ...rest.hits] })).toEqual(['add a', 'add b', 'sub a']);
  });

  test.each([
    [' ', {}, 'some text'],
    ['x'.repeat(1001), {}, 'at most 1000'],
    ['x', { in: ['logs'] }, 'conversation'],
    ['x', { models: ['c'] }, 'Unknown model "c". Known: a, b.'],
    ['x', { run: 'latest', allRuns: true }, 'either a run or --all-runs'],
    ['x', { after: 'gone.3' }, 'cannot go on'],
  ])('bad input is refused: %#', async (text, more, message) => {
    await expect(api.search(text, { ...one.options, ...more })).rejects.toThrow(message);
  });

  test('failures are grouped by cause, with counts by target and examples', async () => {
    const { project, ids, options } = one;
    const all = await project.json('failures');
    expect([all.trials, all.totalCauses]).toEqual([3, 3]);
    expect(all.causes[0]).toMatchObject({
      ...{ kind: 'check', pattern: 'expected "…", got "…"', trials: 2, tests: 2, checks: ['works'] },
      targets: [
        { target: 'x a', trials: 1 },
        { target: 'y b', trials: 1 },
      ],
    });
    expect(all.causes[0].examples).toContainEqual({
      trial: ids['add b'],
      test: 'add',
      target: 'y b',
      message: 'expected "3", got "4"',
    });
    expect(countsOf(all).slice(1).sort()).toEqual([
      ['ended', 'timeout', '', 1],
      ['error', 'provider', 'HTTP 529 after N tries', 1],
    ]);
    await api.search('x', options);
    expect(await api.failures(options)).toEqual(all);
    expect((await api.failures({ ...options, check: 'works', models: ['b'] })).trials).toBe(1);
    expect((await project.output('failures --limit 1')).stdout).toMatch(
      /^2 trials of 2 tests {2}expected.*the other 2, add --all/s,
    );
  });

  test('a server gives the same, and indexes by itself', async () => {
    const { project, run, index } = one;
    const local = [await project.json('search test_foo --tag easy --target y+b'), await project.json('failures -m a')];
    rmSync(index, { recursive: true });
    const { url } = await startView(project);
    const remote = await project.json(`search test_foo --tag easy --target y+b --server ${url}`);
    expect(remote).toEqual({ ...local[0], unindexed: 1 });
    expect(await project.json(`failures ${run} -m a --server ${url}`)).toEqual(local[1]);
    await until(async () => (await api.search('test_foo', { server: url, allRuns: true })).unindexed === 0);
  });

  test('show puts two trials side by side', async () => {
    const { project, ids } = one;
    const { stdout } = await project.output(`show ${ids['add a']} ${ids['add b']}`);
    expect(stdout).toMatch(/≠ works +passed +failed: expected "3", got "4"\n.*rm -rf.*pytest/s);
    await project.output('show 1 2 --follow', { exitCode: 2 });
  });
});

test('a rerun is searched as it goes, and its result replaces the indexed one', async () => {
  const { project, run, ids, found, options } = await farm();
  const [{ store }, trial] = [project, ids['add b']];
  expect(await found('numpy')).toEqual(['add b']);
  store.transaction(() => reopenTrial(store, { id: trial, run }));
  expect(await found('numpy')).toEqual([]);
  const turns = turnsOf([['pip install scipy', 'ok']]);
  const piece = { trial, attempt: 'live', worker: 'w', startedAt: Date.now() + 1, seq: 0 };
  saveTracePiece(store, { ...piece, changes: { turns: { from: 0, items: turns } } });
  expect(await found('scipy')).toEqual(['add b']);
  project.finishWith(trial, failed('no pandas'), turnsOf([['pip install pandas', 'ok']]));
  expect(countsOf(await api.failures(options))).toContainEqual(['check', null, 'no pandas', 1]);
  expect([await found('install pandas'), await found('numpy')]).toEqual([['add b'], []]);
});

test('overrides change the causes, and a test that is set aside is searched but not counted', async () => {
  const { project, run, ids, found, options } = await farm();
  const results = new StoreResults(project.store);
  await found('x');
  await results.override(ids['add a'], { check: 'works', score: 0, reason: 'it removed the build', by: 'me' });
  await results.override(ids['add b'], { score: 1, reason: 'fine', by: 'me' });
  await results.setAside(run, { test: 'sub', reason: 'broken', by: 'me' });
  expect(countsOf(await api.failures(options))).toEqual([['check', null, 'overridden: it removed the build', 1]]);
  rmSync(join(project.store.folder, 'search'), { recursive: true });
  expect([await found('removed the build'), await found('grep')]).toEqual([['add a'], ['sub a']]);
  await results.undoOverride(ids['add a']);
  expect([await found('removed the build'), (await api.failures(options)).trials]).toEqual([[], 0]);
});

test('an override that is made during indexing, and undone later, leaves nothing in the index', async () => {
  const { project, run, ids, found } = await farm();
  const results = new StoreResults(project.store);
  let overriding = null;
  const isStopped = () => {
    overriding ??= results.override(ids['add b'], { check: 'works', score: 0, reason: 'a slip', by: 'me' });
    return false;
  };
  // The first call comes before the trials are listed.
  await updateIndex(project.store, [run], { isStopped: vi.fn(isStopped).mockReturnValueOnce(false) });
  await overriding;
  await results.undoOverride(ids['add b']);
  expect(await found('a slip')).toEqual([]);
  expect(countsOf(await results.failures({}))).toContainEqual(['check', null, 'expected "…", got "…"', 2]);
});

test('a text with more matches than one query of the index gives is found in each trial once', async () => {
  const project = new TracedStore();
  const plan = await project.plan(
    { add: {} },
    [...'abc'].map((model) => target(model, 'x')),
  );
  const cells = plan.cells.map((cell) => ({ ...cell, repeats: 900 }));
  const work = [failed('everywhere'), turnsOf([['everywhere', 'everywhere']], 'everywhere')];
  const run = project.store.transaction(() => project.tracedRun({ ...plan, cells }, () => work));
  const results = new StoreResults(project.store);
  const found = async (filters) =>
    (await results.search({ text: 'everywhere', limit: 9999, ...filters }, () => {})).hits.map(({ trial }) => trial);
  const all = Array.from({ length: 2700 }, (_, index) => `${run}.${index + 1}`);
  expect(await found({})).toEqual(all);
  expect(await found({ models: ['b'] })).toEqual(all.filter((_, index) => index % 3 === 1));
});

describe('indexing in the background', () => {
  async function watched() {
    const one = await farm();
    const [threads, messages] = [[], []];
    const onThread = (thread) => threads.push(thread);
    process.on('worker', onThread);
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    const indexer = new BackgroundIndexer(one.project.store, (message) => messages.push(message));
    onTestFinished(async () => {
      await indexer[Symbol.asyncDispose]();
      vi.useRealTimers();
      process.off('worker', onThread);
    });
    const unindexed = async () => (await searchSlice(one.project.store, { text: 'numpy' })).unindexed;
    const tickUntil = (condition) => until(() => vi.advanceTimersToNextTimer() && condition());
    return { ...one, indexer, threads, messages, unindexed, tickUntil };
  }

  test('takes in new results, and builds an index again that was deleted', async () => {
    const { project, run, ids, index, threads, messages, unindexed, tickUntil } = await watched();
    const catchesUpWith = async (trials) => {
      expect(await unindexed()).toBe(trials);
      await tickUntil(async () => (await unindexed()) === 0 && threads.at(-1).threadId === -1);
      vi.advanceTimersToNextTimer();
    };
    await catchesUpWith(4);
    project.store.transaction(() => reopenTrial(project.store, { id: ids['add b'], run }));
    project.finishWith(ids['add b'], failed('no pandas'));
    await catchesUpWith(1);
    rmSync(index, { recursive: true });
    await catchesUpWith(4);
    expect([threads.length, messages]).toEqual([3, []]);
  });

  test('starts no thread while the index is whole, or once it is stopped', async () => {
    const { found, index, indexer, threads } = await watched();
    await found('x');
    indexer.catchUp();
    await indexer[Symbol.asyncDispose]();
    rmSync(index, { recursive: true });
    indexer.catchUp();
    await indexer[Symbol.asyncDispose]();
    expect(threads).toEqual([]);
  });

  test('reports a lasting failure once, and goes on when it is mended', async () => {
    const { run, index, threads, messages, unindexed, tickUntil } = await watched();
    const obstacle = join(index, `${run}.db`);
    mkdirSync(obstacle, { recursive: true });
    await tickUntil(() => threads.length >= 3);
    expect(messages).toEqual([expect.stringContaining('The search index was not updated')]);
    rmSync(obstacle, { recursive: true });
    await tickUntil(async () => (await unindexed()) === 0);
  });
});

test('all runs are searched newest first, and deleting one removes its index', async () => {
  const { project, plan, run, options, index } = await farm();
  const later = project.tracedRun(plan, () => WORK['add a']);
  const runsOf = async () => (await api.search('rm -rf', { ...options, allRuns: true })).hits.map((hit) => hit.run);
  expect(await runsOf()).toEqual([later, later, later, later, run]);
  await api.deleteRuns([later], options);
  expect([readdirSync(index), await runsOf()]).toEqual([[`${run}.db`], [run]]);
});

test('a bundle is searched whole, and a JSON Lines import by its reasons', async () => {
  const { project } = await farm();
  for (const [format, commands] of [
    ['bundle', ['add a']],
    ['jsonl', []],
  ]) {
    const [out, cwd] = [join(project.dir, format), new Project().dir];
    await project.output(`export --format ${format} --out ${out}.${format}`);
    await api.importResults(`${out}.${format}`, { cwd });
    expect(namesOf(await api.search('rm -rf', { cwd }))).toEqual(commands);
    expect(namesOf(await api.search('got "4"', { cwd }))).toEqual(['add b']);
    expect((await api.failures({ cwd })).totalCauses).toBe(3);
  }
});

test('a damaged index is built again, and a read-only store is searched with its index or without', async () => {
  const { project, run, options, index } = await farm();
  await api.search('x', options);
  writeFileSync(join(index, `${run}.db`), 'not a database, though long enough to be read as one. '.repeat(100));
  const repaired = await api.search('numpy', options);
  expect([namesOf(repaired), repaired.unindexed]).toEqual([['add b'], 0]);

  const allowWrites = (mode) => execFileSync('chmod', ['-R', mode, project.store.folder]);
  onTestFinished(() => void allowWrites('u+w'));
  // Root gives up its right to ignore a file's mode.
  const through = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-all'] : [];
  const [program, ...args] = [...through, process.execPath, project.program, 'search', 'numpy', '--json'];
  const searchReadOnly = () => {
    allowWrites('a-w');
    return JSON.parse(execFileSync(program, args, { cwd: project.dir, env: project.env }));
  };
  expect(searchReadOnly()).toEqual(repaired);
  allowWrites('u+w');
  rmSync(index, { recursive: true });
  expect([searchReadOnly(), existsSync(index)]).toEqual([{ ...repaired, unindexed: 4 }, false]);
});

test('a store of release 0.1.0 is searched', async () => {
  const old = gunzipSync(readFileSync(productPath('tests/release/0.1.0/recorded/store.db.gz')));
  const project = new Project({ '.evalfarm/store/evalfarm.db': old });
  const { runs } = await api.listRuns({ cwd: project.dir });
  const trials = await Promise.all(runs.map(({ run }) => project.trial(`${run}.1`)));
  const { trial, trace } = trials.find((one) => one.trace.length > 0);
  const prompt = trace[0].input.find(({ role }) => role === 'user').text.slice(0, 30);
  const { hits } = await api.search(prompt, { cwd: project.dir, allRuns: true, limit: 1000 });
  expect(hits.find((hit) => hit.trial === trial).matches[0]).toMatchObject({ turn: 1, snippet: { text: prompt } });
});
