// Which stored trials a plan takes, and how they count afterwards. The tests give the results, so no container starts.
import { regradeSourceOf, reopenRun, saveEvent, summarize, trialsOf } from '@evalfarm/results';
import { planRun, RunSubmitter, recordResults } from '@evalfarm/scheduler';
import { emptyResult, NO_USAGE, NOT_REGRADABLE } from '@evalfarm/shared';
import { loadSuites } from '@evalfarm/suites';
import * as api from 'evalfarm/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { error, ScriptedStore, scored } from './support/scripted-store.ts';

/** Every input of a trial: what the suite says, what the flags say, and what a worker has. */
function inputs() {
  return {
    test: { name: 't', prompt: 'p', files: { a: 'a' }, checks: { works: { succeeds: 'true' } }, limits: {} },
    options: { repeats: 1 },
    step: {},
    agent: 'mine',
    spec: { kind: 'command', command: 'agent', version: '1' },
    model: { id: 'o/m', settings: {}, sideModels: [], prices: {} },
    host: { scoringVersion: 1, platform: 'linux/amd64', cpus: 8 },
    builtinVersion: '2',
    images: { main: 'sha256:1', verifier: 'sha256:2' },
    responder: { protocol: 'openai-chat', endpoint: 'e', id: 'm-1', scripted: false },
  };
}

class Farm extends ScriptedStore {
  options = { cwd: this.dir };

  async planOf({ test, options, step, agent, spec, model }) {
    this.write({ 's.eval.json': JSON.stringify({ tests: [test] }) });
    const suites = await loadSuites(['s'], this.dir);
    Object.assign(suites.tests[0].spec.steps[0], step);
    return planRun(suites, [{ agent, spec, model: model.id, modelSpec: model }], options);
  }

  async submit(given, { reuse = true, origin } = {}) {
    const { host, builtinVersion, images, responder } = given;
    const reply = ({ models }) => ({
      ...host,
      agentVersions: { builtin: builtinVersion },
      images: Object.fromEntries(Object.entries(images).map(([name, id]) => [name, [id].filter(Boolean)])),
      responders: responder ? models.map(({ model }) => ({ ...responder, model })) : [],
      failures: responder ? [] : models.map(({ model }) => ({ model, message: 'down' })),
    });
    const plan = await this.planOf(given);
    const submitter = new RunSubmitter(this.store, { onAccepted() {}, surveyor: async (survey) => [reply(survey)] });
    return submitter.submit({ ...plan, origin }, plan.blobs, { reuse });
  }

  /** Gives each pending trial the outcome for its repeat, as a worker with these inputs would report it. */
  report(run, given, outcomes, { costUsd = 1, ...more } = {}) {
    const { host, images, responder, model, builtinVersion } = given;
    const { limits } = run.tests[0];
    const common = { ...host, cpus: Math.min(host.cpus, limits.cpus) };
    return this.trialsIn(run).flatMap(({ id: trial, status, repeat, round }) => {
      const outcome = outcomes[repeat - 1];
      if (status !== 'pending' || outcome === undefined) return [];
      const result = {
        ...emptyResult('w', limits, typeof outcome === 'number' ? scored(outcome) : outcome),
        ...{ snapshots: ['snapshot'], agentVersion: builtinVersion },
        ranWith: { ...common, images: { main: images.main }, responders: [{ ...responder, model: model.id }] },
        gradedWith: { ...common, images: { verifier: images.verifier }, responders: [] },
        ...more,
      };
      const call = {
        type: 'call',
        trial,
        attempt: result.attempt,
        worker: 'w',
        at: result.startedAt,
        seq: 0,
        usage: NO_USAGE,
        costUsd,
      };
      if (!regradeSourceOf(this.store, trial)) saveEvent(this.store, call);
      return recordResults(this.store, [], [{ trial, round, result, artifacts: [['snapshot', Buffer.from('s')]] }]);
    });
  }

  async sweepOf(given, outcomes, { reuse, origin, ...more } = {}) {
    const run = await this.submit(
      { ...given, options: { ...given.options, repeats: outcomes.length } },
      { reuse, origin },
    );
    this.report(run, given, outcomes, more);
    return run;
  }

  trialsIn(run) {
    return [...trialsOf(this.store, run.id)];
  }

  fates(run) {
    return this.trialsIn(run).map(({ reuse }) => ({ score: 'reused', work: 'regraded' })[reuse] ?? 'run');
  }
}

const BUILTIN = { spec: { kind: 'builtin', version: '2' } };
const IN_PLACE = { test: { grading: 'in-place' } };
const checksOf = (n) => ({ test: { checks: { works: { succeeds: `true ${n}` } } } });

/** What becomes of a stored trial when one input changes. `n` is a number, and `from` is set before the trial ran. */
const CHANGES = {
  run: {
    name: (n) => ({ test: { name: `t${n}` } }),
    prompt: (n) => ({ test: { prompt: `p${n}` } }),
    files: (n) => ({ test: { files: { a: `a${n}` } } }),
    setup: (n) => ({ test: { setup: `echo ${n}` } }),
    image: (n) => ({ test: { image: `image:${n}` } }),
    install: (n) => ({ test: { install: `echo ${n}` } }),
    user: (n) => ({ test: { user: 2000 + n } }),
    network: (n) => ({ test: { network: [`host${n}.test`] } }),
    hostedTools: () => ({ test: { hostedTools: true } }),
    mcpServers: (n) => ({ test: { mcpServers: { one: { command: `serve ${n}` } } } }),
    services: (n) => ({ test: { services: { db: { image: `db:${n}` } } } }),
    feedback: (n) => ({ test: { feedback: { maxIterations: 1 + n } } }),
    answerFile: (n) => ({ test: { answerFile: `answer${n}.py` } }),
    keepProcesses: () => ({ from: IN_PLACE, options: { keepProcesses: true } }),
    stepTimeout: (n) => ({ step: { timeoutMs: n } }),
    ...Object.fromEntries(
      ['timeoutMs', 'maxTurns', 'maxCostUsd', 'memoryBytes', 'diskBytes', 'cpus', 'processes'].map((limit) => [
        limit,
        (n) => ({ options: { limits: { [limit]: 10_000 + n } } }),
      ]),
    ),
    agentName: (n) => ({ agent: `mine${n}` }),
    agentVersion: (n) => ({ spec: { version: `1.${n}` } }),
    agentCommand: (n) => ({ spec: { command: `agent ${n}` } }),
    agentEnv: (n) => ({ spec: { env: { N: `${n}` } } }),
    instructions: (n) => ({ spec: { instructions: `Count to ${n}.` } }),
    builtinOfWorker: (n) => ({ from: BUILTIN, builtinVersion: `2.${n}` }),
    model: (n) => ({ model: { id: `o/m${n}` } }),
    temperature: (n) => ({ model: { settings: { temperature: n / 100 } } }),
    maxTokens: (n) => ({ model: { settings: { maxTokens: n } } }),
    sideModels: (n) => ({ model: { sideModels: [`side${n}`] } }),
    pricesUnderCostLimit: (n) => ({
      from: { options: { limits: { maxCostUsd: 1 } } },
      model: { prices: { m: { input: n, output: n } } },
    }),
    returnedId: (n) => ({ responder: { id: `m-1.${n}` } }),
    noReturnedId: () => ({ responder: { id: null } }),
    endpoint: (n) => ({ responder: { endpoint: `e${n}` } }),
    mockProvider: () => ({ responder: { scripted: true } }),
    modelIsDown: () => ({ responder: null }),
    movedTag: (n) => ({ images: { main: `sha256:1${n}` } }),
    lostImage: () => ({ images: { main: null } }),
    scoringVersion: (n) => ({ host: { scoringVersion: 1 + n } }),
    platform: () => ({ host: { platform: 'linux/arm64' } }),
    fewerCpus: () => ({ from: { options: { limits: { cpus: 4 } } }, host: { cpus: 2 } }),
    toInPlace: () => IN_PLACE,
    checksInPlace: (n) => ({ from: IN_PLACE, ...checksOf(n) }),
    checksWithFeedback: (n) => ({ from: { test: { feedback: { maxIterations: 2 } } }, ...checksOf(n) }),
  },
  regraded: {
    checks: checksOf,
    hidden: (n) => ({ test: { hidden: { h: `${n}` } } }),
    run: (n) => ({ test: { run: `echo ${n}` } }),
    checkTimeout: (n) => ({ options: { limits: { checkTimeoutMs: n } } }),
    verifierImage: (n) => ({ images: { verifier: `sha256:2${n}` } }),
  },
  reused: {
    nothing: () => ({}),
    builtin: () => ({ from: BUILTIN }),
    tags: (n) => ({ test: { tags: [`tag${n}`] } }),
    prices: (n) => ({ model: { prices: { m: { input: n, output: n } } } }),
    moreCpus: (n) => ({ host: { cpus: 8 + n } }),
  },
};

function changed(base, change) {
  const merge = (name, value) =>
    value && typeof value === 'object' && !value.kind ? { ...base[name], ...value } : value;
  return { ...base, ...Object.fromEntries(Object.entries(change).map(([name, value]) => [name, merge(name, value)])) };
}

const CASES = Object.entries(CHANGES).flatMap(([fate, changes]) =>
  Object.entries(changes).map((one) => [fate, ...one]),
);

test('whichever input changes, no trial is reused wrongly, and none for another repeat', async () => {
  const outcome = fc.constantFrom(0, 0.5, 1, error('provider'), error('check'), undefined);
  const [stored, repeats] = [fc.array(outcome, { maxLength: 3 }), fc.integer({ min: 1, max: 5 })];
  const farm = new Farm();
  for (const [seed, [fate, name, changeOf]] of CASES.entries()) {
    const property = fc.asyncProperty(fc.integer({ min: 1, max: 99 }), stored, repeats, async (n, later, repeats) => {
      const { from = {}, ...change } = changeOf(n);
      const base = changed(inputs(), from);
      const outcomes = [1, ...later];
      const old = await farm.sweepOf(base, outcomes, { reuse: false });
      const run = await farm.submit(changed(changed(base, change), { options: { repeats } }));

      const fates = Array.from({ length: repeats }, (_, index) => (typeof outcomes[index] === 'number' ? fate : 'run'));
      expect(farm.fates(run), name).toEqual(fates);
      for (const { repeat, workOf, result } of farm.trialsIn(run)) {
        expect(workOf).toBe(fates[repeat - 1] === 'run' ? null : `${old.id}.${repeat}`);
        expect(result?.outcome.score).toBe(fates[repeat - 1] === 'reused' ? outcomes[repeat - 1] : undefined);
      }
      const explained = run.origin.reuse.reasons.reduce((sum, { trials }) => sum + trials, 0);
      expect(explained).toBe(fates.filter((one) => one === 'run').length);
      await api.deleteRuns([old.id, run.id], farm.options);
    });
    await fc.assert(property, { seed, numRuns: 2 });
  }
});

test('the newest trial is taken, whatever its score, and a gap is filled from an older run', async () => {
  const farm = new Farm();
  const older = await farm.sweepOf(inputs(), [1, 1], { reuse: false });
  const newer = await farm.sweepOf(inputs(), [0, error('provider')], { reuse: false });
  farm.store.sql('UPDATE trials SET weight = 3').run();
  const run = await farm.sweepOf(inputs(), [1, 1]);
  expect(farm.trialsIn(run)).toMatchObject([
    { workOf: `${newer.id}.1`, weight: 1 },
    { workOf: `${older.id}.2`, weight: 1 },
  ]);
});

test('nothing is taken from a file, a validation or an older release', async () => {
  for (const origin of [{ importedFrom: 'a.jsonl' }, { receivedFrom: 'a.bundle' }, { validation: true }]) {
    const farm = new Farm();
    await farm.sweepOf(inputs(), [1], { origin });
    expect(farm.fates(await farm.submit(inputs()))).toEqual(['run']);
  }
  const farm = new Farm();
  await farm.sweepOf(inputs(), [1], { ranWith: undefined, gradedWith: undefined });
  const unrecorded = [{ reason: expect.stringContaining('an older release'), trials: 1 }];
  expect((await farm.submit(inputs())).origin.reuse.reasons).toMatchObject(unrecorded);
  farm.store.sql("UPDATE tests SET definition = json_remove(definition, '$.settings')").run();
  expect((await farm.submit(inputs())).origin.reuse.reasons).toMatchObject(unrecorded);
});

test("a regrade's scores are taken, so that no work is graded twice with the same checks", async () => {
  const farm = new Farm();
  const [old, fixed] = [await farm.sweepOf(inputs(), [0]), changed(inputs(), checksOf(1))];
  farm.report(
    farm.regrade(old, await farm.planOf(fixed), () => undefined),
    fixed,
    [1],
  );
  const run = await farm.submit(fixed);
  expect(summarize(farm.store, run)).toMatchObject({
    score: 1,
    reuse: { reused: 1, savedUsd: 1, from: [{ run: old.id }] },
  });
  expect(summarize(farm.store, await farm.submit(inputs()))).toMatchObject({ score: 0, reuse: { reused: 1 } });
});

test('the regrade of an attempt says nothing about the work of its retry', async () => {
  const farm = new Farm();
  const old = await farm.sweepOf(inputs(), [error('check')]);
  const fixed = changed(inputs(), checksOf(1));
  farm.report(
    farm.regrade(old, await farm.planOf(fixed), () => undefined),
    fixed,
    [1],
  );
  reopenRun(farm.store, old, { retryErrors: true });
  farm.report(old, inputs(), [0], { durationMs: 7 });
  expect(farm.fates(await farm.submit(fixed))).toEqual(['regraded']);
});

test('work that is waiting for its regrade outlives its run, and is done again if a worker cannot regrade it', async () => {
  const farm = new Farm();
  const [old, fixed] = [await farm.sweepOf(inputs(), [0]), changed(inputs(), checksOf(1))];
  const run = await farm.submit(fixed);
  await api.deleteRuns([old.id], farm.options);
  await api.gc(farm.options);
  expect(farm.store.hasBlob('snapshot')).toBe(true);

  expect(farm.report(run, fixed, [error('check', `it ${NOT_REGRADABLE}`)])).toMatchObject([{ effect: 'retry' }]);
  expect(regradeSourceOf(farm.store, `${run.id}.1`)).toBeUndefined();
  farm.report(run, fixed, [1], { costUsd: 5 });
  expect(summarize(farm.store, run)).toMatchObject({ score: 1, workCostUsd: 5, reuse: { regraded: 0, savedUsd: 0 } });
});

test('a price that is added later reaches the copies too', async () => {
  const farm = new Farm();
  await farm.sweepOf(inputs(), [1], { costUsd: null });
  await farm.submit(inputs());
  farm.store.sql("UPDATE calls SET usage = json_set(usage, '$.inputTokens', 1000000)").run();
  expect(await api.report(farm.options)).toMatchObject({ costUsd: 0, reuse: { savedUsd: null } });
  farm.write({ 'evalfarm.yaml': JSON.stringify({ models: { 'o/m': { price: { input: 3, output: 0 } } } }) });
  expect(await api.report(farm.options)).toMatchObject({ costUsd: 0, workCostUsd: 3, reuse: { savedUsd: 3 } });
});

test('gates, comparisons, trends and the leaderboard count a reused trial once', async () => {
  const farm = new Farm();
  const { options } = farm;
  const [passes, fails] = [Array(5).fill(1), Array(5).fill(0)];
  const first = await farm.sweepOf(inputs(), passes, { startedAt: 1000 });
  const copy = await farm.sweepOf(inputs(), passes);
  expect((await api.report({ ...options, baseline: first.id })).gates).toMatchObject([
    {
      verdict: 'pass',
      message: expect.stringContaining("the baseline's own"),
      warnings: [expect.stringMatching(/5 reused/)],
    },
  ]);
  expect((await api.compare(first.id, copy.id, options)).pairs).toMatchObject([
    { tests: 0, sharedTrials: 5, leftOut: [] },
  ]);
  expect((await api.trend(options)).targets).toMatchObject([{ runs: [{ run: first.id }] }]);
  expect((await api.leaderboard(options)).targets).toMatchObject([{ passed: 5, newest: new Date(1000).toISOString() }]);

  // Counted on both sides, the five old passes would hide that every new trial fails.
  const more = await farm.sweepOf(inputs(), [...passes, ...fails]);
  const file = 'copy.jsonl';
  await farm.output(`export ${copy.id} --format jsonl --out ${file}`);
  for (const baseline of [first.id, file])
    expect((await api.report({ ...options, baseline })).gates).toMatchObject([
      { verdict: 'fail', message: expect.stringContaining('from 1.00 to 0.00') },
    ]);
  expect((await api.compare(more.id, first.id, options)).pairs).toMatchObject([{ difference: 1, sharedTrials: 5 }]);
  expect((await farm.view(`compare?a=${first.id}&b=${more.id}`)).pairs).toMatchObject([
    { difference: -1, sharedTrials: 5 },
  ]);
  const regressed = { tests: [{ verdict: 'regressed', since: more.id, before: 1, after: 0 }] };
  expect((await api.trend(options)).targets).toMatchObject([
    { runs: [{ run: first.id }, { run: more.id }], ...regressed },
  ]);
});

test('work that new checks score differently is a change, which a gate sees', async () => {
  const farm = new Farm();
  const first = await farm.sweepOf(inputs(), Array(5).fill(1));
  const run = await farm.sweepOf(changed(inputs(), checksOf(1)), Array(5).fill(0));
  expect(await api.report({ ...farm.options, run: run.id, baseline: first.id })).toMatchObject({
    reuse: { regraded: 5 },
    gates: [{ verdict: 'fail' }],
  });
});

test('once its own run is gone, a reused trial counts in the next run that has it, also in another store', async () => {
  const farm = new Farm();
  const runs = [];
  while (runs.length < 3) runs.push((await farm.sweepOf(inputs(), [1, 0], { snapshots: [] })).id);
  await api.deleteRuns([runs.shift()], farm.options);
  await farm.output(`export ${runs[0]} --format bundle --out one.evalfarm`);
  await farm.output(`export ${runs[1]} --format jsonl --out two.jsonl`);
  await farm.output('import one.evalfarm --store other');
  await farm.output('import two.jsonl --store other');
  for (const options of [farm.options, { ...farm.options, store: 'other' }]) {
    expect((await api.trend(options)).targets).toMatchObject([{ runs: [{ score: 0.5 }] }]);
    expect((await api.compare(...runs, options)).pairs).toMatchObject([{ sharedTrials: 2 }]);
    expect(await api.report({ ...options, run: runs[0] })).toMatchObject({ costUsd: 0, reuse: { savedUsd: 2 } });
  }
});

test('a reused trial has its original verdict, and the summary names the run that overrides it', async () => {
  const farm = new Farm();
  const first = await farm.sweepOf(inputs(), [0]);
  await api.override(1, { ...farm.options, score: 1, reason: 'right' });
  const second = await farm.sweepOf(inputs(), [undefined]);
  expect(farm.fates(second)).toEqual(['reused']);
  expect(summarize(farm.store, second)).toMatchObject({ score: 0, overridesNotTaken: [first.id] });
});
