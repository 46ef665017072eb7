import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { condensedCells, pruneStore, Store, summarize } from '@evalfarm/results';
import { BlobSet } from '@evalfarm/shared';
import * as api from 'evalfarm/api';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { Project } from './support/project.ts';
import { ScriptedStore, target } from './support/scripted-store.ts';

const cases = (count) => `question,expected\n${'q,a\n'.repeat(count)}`;
const declared = (fields) => JSON.stringify({ prompt: 'p', checks: { c: { equals: 'x' } }, ...fields });

test('a test that is not selected is not read by any command, and one that is refused leaves no store', async () => {
  const project = new Project({
    'evals/s/good/eval.json': declared({ solutions: { reference: 'echo x' } }),
    'evals/s/later/eval.json': declared({ fixtures: ['missing'] }),
  });
  expect((await project.output('run s -a nop', { exitCode: 2 })).stderr).toContain('Unknown file "missing"');
  expect(existsSync(join(project.dir, '.evalfarm'))).toBe(false);

  expect(await project.json('list s --test good')).toMatchObject([{ test: 'good' }]);
  expect(await project.json('run s --test good -a nop --dry-run')).toMatchObject({ tests: ['good'] });
  expect(await project.json('validate s --test good')).toMatchObject({ ok: true });
  expect(await project.json('run s --test good -a reference')).toMatchObject({ passed: 1 });
  expect(await project.json('regrade')).toMatchObject({ passed: 1 });
});

test.each([
  [{ agents: ['nop'] }, 'That makes 1500000 trials, and'],
  [{ agents: ['reference'] }, 'That makes 1500000 trials, and'],
  [{ agents: ['reference'], repeats: 600_000 }, 'That makes 1200000 trials or more, and'],
])('too many trials are refused as soon as that is known: %j', async (options, message) => {
  const { dir: cwd } = new Project({ 'c.csv': cases(3) });
  await expect(api.dryRun({ cwd, suites: ['c.csv'], repeats: 500_000, ...options })).rejects.toThrow(message);
});

describe('a plan that is sent to a scheduler', () => {
  /** Gives the options for a run that goes through a proxy. `intercept` may answer a request with an error. */
  async function throughProxy(files, intercept) {
    const project = new Project(files);
    const fleet = await startFleet(project);
    await fleet.startScheduler();
    const store = Store.open(join(project.dir, '.evalfarm/store'));
    const calls = [];
    const proxy = createServer(async (request, response) => {
      const { method, url } = request;
      const body = method === 'GET' ? undefined : await buffer(request);
      calls.push(`${method} ${url.replace(/\w{64}$/, 'HASH')}`);
      const error = await intercept(calls.at(-1), body, store);
      const reply = error
        ? Response.json({ error }, { status: 404 })
        : await fetch(fleet.server + url, { method, body });
      response.writeHead(reply.status).end(await reply.text());
    }).listen(0, '127.0.0.1');
    await once(proxy, 'listening');
    onTestFinished(() => {
      proxy.close();
      store[Symbol.dispose]();
    });
    const server = `http://127.0.0.1:${proxy.address().port}`;
    const submit = (more) =>
      api.run({ cwd: project.dir, suites: ['.'], agents: ['nop'], server, detach: true, ...more });
    return { submit, store, fleet, count: (call) => calls.filter((one) => one === call).length };
  }

  test('names the job format that its tests need', async () => {
    const versions = [];
    const files = {
      'old/eval.json': declared({}),
      'new/eval.json': declared({ files: { 'package.json': '{}' }, install: 'true', installFiles: ['package.json'] }),
    };
    const { submit } = await throughProxy(files, (call, body) => {
      if (call === 'POST /api/runs') versions.push(JSON.parse(body).version);
    });
    await submit({ tests: ['old'] });
    await submit();
    expect(versions).toEqual([1, 3]);
  });

  test('has its blobs sent together, and gc leaves them alone until the run holds them', async () => {
    const pruned = [];
    const { submit, store, count } = await throughProxy({ 'c.eval.csv': cases(50) }, async (call, _body, store) => {
      if (call === 'POST /api/runs') pruned.push((await pruneStore(store, {})).artifacts);
    });
    const { run, total } = await submit();
    expect([total, pruned, count('POST /api/blobs'), count('PUT /api/blobs/HASH')]).toEqual([50, [0], 1, 0]);
    expect(store.sql('SELECT DISTINCT run FROM plan_blobs').pluck().all()).toEqual([run]);
    expect(readdirSync(join(store.folder, 'locks')).filter((name) => ![run, 'farm'].includes(name))).toEqual([]);
  });

  test('is sent again if gc removes a blob that the scheduler had', async () => {
    const { submit, store, count } = await throughProxy({ 'c.eval.csv': cases(2) }, async (call, body, store) => {
      // The first time, the blobs are stored as those of a run that is about to be removed would be.
      if (call === 'POST /api/blobs/missing' && count(call) === 1)
        store.putBlobs(JSON.parse(body).map((hash) => [hash, Buffer.from('old')]));
      if (call === 'POST /api/runs') await pruneStore(store, {});
    });
    expect([(await submit()).total, count('POST /api/runs')]).toEqual([2, 2]);
    expect(store.sql('PRAGMA foreign_key_check').all()).toEqual([]);
  });

  test('has its blobs sent one by one if the scheduler takes no batches', async () => {
    const lacksRoute = (call) => call === 'POST /api/blobs' && 'The server has no POST /api/blobs.';
    const { submit, count } = await throughProxy({ 'c.eval.csv': cases(3) }, lacksRoute);
    expect([(await submit()).total, count('PUT /api/blobs/HASH')]).toEqual([3, 4]);
  });

  test('is refused if a batch is cut short', async () => {
    const { fleet, store } = await throughProxy({}, () => {});
    for (const body of [Buffer.from([0, 0]), Buffer.from([0, 0, 0, 1, 7, 0, 0, 0, 2, 7])])
      expect((await fetch(`${fleet.server}/api/blobs`, { method: 'POST', body })).status).toBe(400);
    expect(store.hasBlob(new BlobSet().add(Buffer.from([7])))).toBe(false);
  });
});

test('the summary of a run that has begun is the same from its condensed cells', async () => {
  const project = new ScriptedStore();
  const tests = { a: { tags: ['x'] }, b: {}, c: { tags: ['x'] }, d: {}, e: { tags: ['x'] }, f: {} };
  const plan = await project.plan(tests, [target('m'), target('n')], 2);
  const run = project.run(
    plan,
    ({ test, model, repeat }) => (test === 'c' && model === 'm' && repeat === 1 ? 1 : []),
    2,
  );
  const cells = condensedCells(project.store, run);
  expect(run.targets.flatMap((_, target) => cells(target)).map(({ total }) => total)).toEqual([4, 6, 2, 6, 6]);
  expect(summarize(project.store, run, undefined, cells)).toEqual(summarize(project.store, run));
});
