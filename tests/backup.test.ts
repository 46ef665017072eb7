import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { MiB } from '@evalfarm/shared';
import Sqlite from 'better-sqlite3';
import { backup } from 'evalfarm/api';
import { expect, onTestFinished, test } from 'vitest';
import { MIGRATIONS, migrate } from '../packages/results/src/store/migrations.ts';
import { backupRoute } from '../packages/scheduler/src/service/backup-route.ts';
import { until } from './services/process.ts';
import { pick, projectWithAnswers, startFleet } from './support/fleet.ts';
import { Project } from './support/project.ts';
import { ScriptedStore } from './support/scripted-store.ts';

/** As the docs say to. */
function restore(project, file, store) {
  rmSync(join(project.dir, store), { recursive: true, force: true });
  mkdirSync(join(project.dir, store));
  copyFileSync(join(project.dir, file), join(project.dir, store, 'evalfarm.db'));
}

function query(file, sql) {
  const db = new Sqlite(file);
  const value = db.prepare(sql).pluck().get();
  db.close();
  return value;
}

function storeOfSeveralSteps() {
  const project = new ScriptedStore().write({ 'out/old.db': 'old' });
  project.store.putBlobs([['large', randomBytes(8 * MiB)]]);
  return { project, cwd: project.dir, listOut: () => readdirSync(join(project.dir, 'out')).sort() };
}

test('a backup from the middle of a run is restored, and the run is resumed to its end', async () => {
  const { project, heldCalls, callsFor } = await projectWithAnswers(['t1', 't2', 't3'], ['t2']);
  const running = project.start('run s -m o/m --concurrency 1');
  await until(() => callsFor('t2') === 1 && running.output.stderr.includes('[1/3]'));
  const written = await project.json('backup night.db');
  const { size, mode } = statSync(join(project.dir, 'night.db'));
  expect([written, mode & 0o777]).toEqual([{ file: 'night.db', bytes: size }, 0o600]);
  heldCalls.open();
  await running.exitsWith(0);
  const [first] = await project.trials();
  const shown = await project.trial(first.trial);

  restore(project, 'night.db', '.evalfarm/store');
  expect(await project.json('status')).toMatchObject({ state: 'stopped', passed: 1, pending: 2 });
  expect(await project.json('resume')).toMatchObject({ run: first.run, total: 3, passed: 3 });
  expect(['t1', 't2', 't3'].map(callsFor)).toEqual([1, 2, 2]);
  expect(await project.trial(first.trial)).toEqual(shown);
});

test("a scheduler's backup is downloaded in mid-run, and a scheduler on it finishes the run with the same Redis", async () => {
  const { project, heldCalls, callsFor } = await projectWithAnswers(['t1', 't2', 't3'], ['t2']);
  const fleet = await startFleet(project);
  await fleet.startScheduler(['--store', 'theirs']);
  await fleet.startWorker(['--slots', '1']);
  const run = await fleet.submit('s -a direct -m o/m');
  await until(async () => callsFor('t2') === 1 && (await fleet.status()).passed >= 1);
  await project.output('backup night.db', { env: { EVALFARM_SERVER: fleet.server } });
  expect(readdirSync(join(project.dir, 'theirs'))).not.toContain('backup.tmp');
  heldCalls.open();
  await fleet.trials(run);
  // Redis is left with the jobs of a run that the backup does not know.
  await fleet.submit('s -a direct -m o/later -n 20');
  await fleet.scheduler.kill();

  restore(project, 'night.db', 'theirs');
  await fleet.startScheduler(['--store', 'theirs']);
  expect(pick(await fleet.trials(run), 'test', 'score').map(String)).toEqual(['t1,1', 't2,1', 't3,1']);
  expect(JSON.parse(await fleet.get('/api/runs')).total).toBe(1);
  const callsOfRun = project.requests.filter(({ model }) => model === 'm').map(({ prompt }) => prompt);
  expect(callsOfRun.filter((prompt) => prompt !== 't3').sort()).toEqual(['t1', 't2', 't2']);
});

test('a backup ends while another connection commits between all its steps, and holds whole transactions', async () => {
  const { project, cwd } = storeOfSeveralSteps();
  const { store } = project;
  const stop = new AbortController();
  let commits = 0;
  const write = () => {
    if (stop.signal.aborted) return;
    store.transaction(() => store.putBlobs(['a', 'b'].map((half) => [`${half}${commits}`, randomBytes(100)])));
    if (++commits === 20_000) stop.abort();
    setImmediate(write);
  };
  write();
  await backup('out/new.db', { cwd, signal: stop.signal }).finally(() => stop.abort());

  const inBackup = (sql) => query(join(cwd, 'out/new.db'), sql);
  const [a, b] = ['a', 'b'].map((half) => inBackup(`SELECT count(*) FROM blobs WHERE hash GLOB '${half}*'`));
  expect([inBackup('PRAGMA integrity_check'), a]).toEqual(['ok', b]);
  expect(a).toBeGreaterThan(0);
  expect(a).toBeLessThan(commits);
});

test('a file is replaced only with force, a store never, and a stopped backup leaves nothing', async () => {
  const { project, cwd, listOut } = storeOfSeveralSteps();
  await expect(backup('out/old.db', { cwd })).rejects.toThrow('add --force');
  for (const file of ['evalfarm.db', 'evalfarm.db-wal'])
    await expect(backup(`.evalfarm/store/${file}`, { cwd, force: true })).rejects.toThrow('belongs to the store');
  await expect(backup('out', { cwd, force: true })).rejects.toThrow('Name a file');
  await expect(backup('new/', { cwd })).rejects.toThrow('the path of a file');
  await expect(backup('nowhere/new.db', { cwd })).rejects.toThrow('there is no folder');
  await expect(backup('out/new.db', { cwd, store: 'typo' })).rejects.toThrow('There are no runs');

  const stop = new AbortController();
  const stopped = backup('out/old.db', { cwd, force: true, signal: stop.signal });
  stop.abort();
  await expect(stopped).rejects.toThrow('is as it was: it was stopped');
  const overtaken = backup('out/taken.db', { cwd });
  project.write({ 'out/taken.db': 'taken' });
  await expect(overtaken).rejects.toThrow('made meanwhile');
  expect(listOut().map((name) => readFileSync(join(cwd, 'out', name), 'utf8'))).toEqual(['old', 'taken']);

  await project.output('backup out/old.db --force');
  expect(query(join(cwd, 'out/old.db'), 'SELECT id FROM identity')).toBe(project.store.id);
});

test('a scheduler makes one backup at a time, and keeps nothing of one whose client has left', async () => {
  const { store } = storeOfSeveralSteps().project.write({ '.evalfarm/store/backup.tmp': 'of a killed scheduler' });
  const route = backupRoute(store).onError((error, c) => c.text(error.message, 400));
  const ask = (signal) => route.request('/backup', { method: 'POST', signal });
  const left = new AbortController();
  const first = ask(left.signal);
  expect(await (await ask()).text()).toContain('is making another backup');
  left.abort();
  expect(await (await first).text()).toContain('aborted');
  expect((await (await ask()).arrayBuffer()).byteLength).toBe(store.bytes);
  expect(readdirSync(store.folder).filter((name) => name.startsWith('backup'))).toEqual([]);
});

test.each([
  ['breaks off', 'application/vnd.sqlite3', 1000, 'No scheduler answers'],
  ['is a web page', 'text/html', 4, 'does not answer as'],
])('a download that %s leaves no file', async (_what, type, length, words) => {
  const server = createServer((_request, response) => {
    response.writeHead(200, { 'content-type': type, 'content-length': length });
    response.write('half', () => response.socket.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const { dir: cwd } = new Project();
  await expect(backup('new.db', { cwd, server: `http://127.0.0.1:${server.address().port}` })).rejects.toThrow(words);
  expect(readdirSync(cwd)).toEqual([]);
});

test('a backup upgrades neither the store nor the copy, so an older evalfarm can go back to it', async () => {
  const { dir: cwd } = new Project({ 'old/.gitignore': '*' });
  const db = new Sqlite(join(cwd, 'old/evalfarm.db'));
  db.pragma('journal_mode = WAL');
  migrate(db, MIGRATIONS.slice(0, 5));
  db.close();
  await backup('before.db', { cwd, store: 'old' });
  expect(['old/evalfarm.db', 'before.db'].map((file) => query(join(cwd, file), 'PRAGMA user_version'))).toEqual([5, 5]);
});
