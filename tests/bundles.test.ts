// Handing a run to someone else as one file.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { Store, saveAttempt } from '@evalfarm/results';
import {
  archiveEntries,
  contentOf,
  DEFAULT_LIMITS,
  emptyResult,
  hashOf,
  packAsStream,
  unpackFiles,
} from '@evalfarm/shared';
import * as api from 'evalfarm/api';
import { expect, test } from 'vitest';
import { RUN_TABLES, rowPages } from '../packages/results/src/store/run-rows.ts';
import { startFleet } from './support/fleet.ts';
import { commands, Project } from './support/project.ts';
import { error, ScriptedStore, scored } from './support/scripted-store.ts';

/** A store whose blobs all have their true hashes, as a bundle demands. */
class Sender extends ScriptedStore {
  async bundle(run, out = 'r.evalfarm') {
    this.store.sql("DELETE FROM blobs WHERE hash = 'snapshot'").run();
    await api.exportRun({ cwd: this.dir, run, out });
    return join(this.dir, out);
  }
}

/** All that a store has of a run, apart from what an import rewrites. */
function contentsOf(store, run) {
  return [...rowPages(store, run)].map(({ table, rows, blobs }) => ({
    rows: table === 'runs' ? rows.map(({ origin: _origin, revision: _revision, ...rest }) => rest) : rows,
    blobs: blobs.map((hash) => store.blob(hash)),
  }));
}

test('a bundle has a place for every table of the store', () => {
  using store = Store.temporary();
  const tables = store.sql("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all();
  const ofTheStoreItself = ['blobs', 'identity', 'submissions', 'unused_blobs'];
  const derived = ['segments', 'segment_gradings', 'changed_trials'];
  expect(tables.toSorted()).toEqual([...RUN_TABLES, ...ofTheStoreItself, ...derived].sort());
});

test.each(['a store', 'a scheduler'])('a run arrives whole in %s, and leaves it whole', async (where) => {
  const [sender, receiver] = [new Sender(), new ScriptedStore()];
  const plan = await sender.plan({ t1: { files: { a: 'A' } }, t2: {} }, undefined, 120);
  const origin = { ...plan.origin, name: 'night', project: { folder: '/elsewhere', fixtures: [] } };
  const old = sender.run({ ...plan, origin }, ({ repeat }) => (repeat > 1 ? [error('provider'), 1] : undefined), 0.01);
  const trace = gzipSync('{}');
  sender.store.putBlobs([[hashOf(trace), trace]]);
  saveAttempt(sender.store, `${old.id}.240`, { ...emptyResult('w', DEFAULT_LIMITS, scored(1)), trace: hashOf(trace) });
  const file = await sender.bundle('night');

  const options = { cwd: receiver.dir };
  if (where === 'a scheduler') {
    const fleet = await startFleet(receiver);
    await fleet.startScheduler();
    options.server = fleet.server;
  }
  const own = receiver.run({ ...plan, origin: { name: 'night' } }, () => 0);
  receiver.store.sql('UPDATE runs SET created_at = 1').run();
  receiver.store.sql("DELETE FROM blobs WHERE hash = 'snapshot'").run();
  expect(await api.importResults(file, options)).toMatchObject({ runs: [old.id], received: [old.id], trials: 240 });
  expect(contentsOf(receiver.store, old.id)).toEqual(contentsOf(sender.store, old.id));
  expect(receiver.store.blob(hashOf(trace))).toEqual(trace);
  expect(await api.importResults(file, options)).toMatchObject({ runs: [], skipped: [old.id] });
  expect((await api.report({ ...options, run: 'night' })).run).toBe(own.id);
  using results = api.openResults(options);
  expect((await results.run(old.id)).origin).toEqual({
    name: 'night',
    suites: { names: ['s'], cwd: '' },
    receivedFrom: 'r.evalfarm',
  });

  await expect(api.resume({ ...options, run: old.id })).rejects.toThrow('If you trust the sender, add --trust');
  await expect(api.regrade({ ...options, run: old.id })).rejects.toThrow('this folder lacks its suites (s)');
  if (options.server) {
    const init = { method: 'POST', body: '{"patienceMs":1}' };
    expect((await (await fetch(`${options.server}/api/runs/${old.id}/resume`, init)).json()).error).toContain(
      '--trust',
    );
    receiver.write({ 'cut.evalfarm': readFileSync(file).subarray(0, 2000) });
    await expect(api.importResults('cut.evalfarm', options)).rejects.toThrow('cut.evalfarm was not imported');
  }

  await api.exportRun({ ...options, run: old.id, out: 'back.bin', format: 'bundle' });
  const third = new ScriptedStore();
  await api.importResults(join(receiver.dir, 'back.bin'), { cwd: third.dir });
  expect(contentsOf(third.store, old.id)).toEqual(contentsOf(sender.store, old.id));
});

test('a regrade travels with its sweep, and a fuller file replaces an earlier import', async () => {
  const [sender, receiver] = [new Sender(), new ScriptedStore()];
  const options = { cwd: receiver.dir };
  const plan = await sender.plan({ t1: {}, t2: {} });
  const old = sender.run(plan, ({ test }) => (test === 't1' ? 0 : undefined));
  await api.exportRun({ cwd: sender.dir, out: join(receiver.dir, 'r.jsonl') });
  await api.importResults('r.jsonl', options);
  const early = await sender.bundle(old.id, 'early.evalfarm');
  expect(await api.importResults(early, options)).toMatchObject({ completed: [old.id], received: [old.id] });
  expect(await api.importResults('r.jsonl', options)).toMatchObject({ skipped: [old.id] });

  sender.finish(old, ({ test }) => (test === 't2' ? 1 : undefined), 0);
  const regrade = sender.regrade(old, { ...plan, tests: plan.tests.slice(0, 1) }, () => 0.5);
  sender.store.sql("DELETE FROM plan_blobs WHERE hash = 'snapshot'").run();
  const late = await sender.bundle(regrade.id);
  expect(await api.importResults(late, options)).toMatchObject({ runs: [old.id, regrade.id], completed: [old.id] });
  expect(await api.importResults(early, options)).toMatchObject({ skipped: [old.id] });
  expect((await api.trend(options)).targets[0].runs).toMatchObject([{ run: regrade.id, score: 0.75 }]);
  expect(await api.importResults(late, { cwd: sender.dir })).toMatchObject({ runs: [] });
  await expect(api.compare(late, 'latest', options)).rejects.toThrow('is a bundle');
});

test('a bundle that is damaged or that this version cannot take adds nothing', async () => {
  const sender = new Sender();
  sender.run(await sender.plan({ t: {} }), () => 0);
  const whole = readFileSync(await sender.bundle());
  const entries = [];
  for await (const entry of archiveEntries(whole)) entries.push([entry.header.name, await contentOf(entry)]);
  const changed = (part, from, to) =>
    entries.map(([name, bytes]) => [
      name,
      name.includes(part) ? Buffer.from(bytes.toString('latin1').replace(from, to), 'latin1') : bytes,
    ]);
  /** With the digest of its changed rows, as a program that wrote bad rows would give it. */
  const sealed = (list) => {
    const rows = list.slice(0, -1).flatMap(([name, bytes]) => (name.startsWith('blobs/') ? [] : bytes));
    return [...list.slice(0, -1), ['end.json', Buffer.from(JSON.stringify({ sha256: hashOf(Buffer.concat(rows)) }))]];
  };
  const receiver = new Project();
  for (const [given, message] of [
    [whole.subarray(0, -4), 'damaged, cut short'],
    [Buffer.alloc(0), 'damaged, cut short'],
    [Buffer.from('{"run":"r"}\n'), 'no bundle of evalfarm'],
    [entries.slice(0, -1), 'it has no end.json'],
    [changed('blobs/', /.$/s, 'x'), 'does not have the SHA-256 that names it'],
    [changed('-trials', '"score":0', '"score":1'), 'its rows do not have the SHA-256'],
    [changed('evalfarm-bundle', /\d+/, '999'), 'Upgrade evalfarm'],
    [sealed(changed('-runs', /"id":"/, '"id":"../')), 'expected an id of letters'],
    [sealed(changed('-trials', '"test":0', '"test":5')), 'lacks its test'],
    [sealed(changed('-trials', '"score":0', '"score":0,"mood":1')), 'an unknown column, mood'],
    [sealed(changed('-attempts', 'scored', 'lost')), 'result.outcome.status'],
    [sealed(entries.filter(([name]) => !name.startsWith('blobs/'))), 'FOREIGN KEY'],
  ]) {
    receiver.write({ 'r.evalfarm': Buffer.isBuffer(given) ? given : await buffer(packAsStream(given)) });
    await expect(api.importResults('r.evalfarm', { cwd: receiver.dir })).rejects.toThrow(message);
  }
  expect(existsSync(join(receiver.dir, '.evalfarm'))).toBe(false);
});

test("a bundle cannot have regrade load one of the receiver's other files", async () => {
  const [sender, receiver] = [new Sender(), new Project({ 'deploy.ts': '' })];
  const plan = await sender.plan({ t: {} });
  for (const name of ['deploy.ts', sender.dir]) {
    const { id } = sender.run({ ...plan, origin: { suites: { names: [name], cwd: sender.dir } } }, () => 1);
    await api.importResults(await sender.bundle(id), { cwd: receiver.dir });
    await expect(api.regrade({ cwd: receiver.dir })).rejects.toThrow('Name your copy with --suite');
  }
});

test('a colleague reads the conversation, saves the workspace and regrades', async () => {
  const work = { name: 't', prompt: commands('echo 2 > out'), files: { given: 'g' } };
  const sender = new Project().suite({ ...work, checks: { out: async ({ read }) => (await read('out')) === '1\n' } });
  await sender.provider();
  expect(await sender.json('run s -m o/m --name night')).toMatchObject({ failed: 1 });
  expect((await sender.output('export night --out night.evalfarm')).stderr).toContain("the tests' hidden files");

  const colleague = new Project();
  expect((await colleague.output(`import ${sender.dir}/night.evalfarm`)).stdout).toContain('only with --trust');
  const shown = await colleague.json('show night.1 --workspace w.tar.gz');
  expect(shown).toEqual(await sender.trial(1));
  expect(shown.trace).toHaveLength(2);
  expect([...(await unpackFiles(readFileSync(join(colleague.dir, 'w.tar.gz')))).keys()].sort()).toEqual([
    'given',
    'out',
  ]);

  expect(await colleague.json('regrade night --trust')).toMatchObject({ failed: 1, errors: 0 });
  colleague.suite({ ...work, checks: { out: async ({ read }) => (await read('out')) === '2\n' } });
  expect(await colleague.json('regrade night')).toMatchObject({ passed: 1, command: 'evalfarm regrade night --json' });
});
