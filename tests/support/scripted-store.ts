import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import {
  allAtOnce,
  createRun,
  findRun,
  finishTrial,
  RunWriter,
  Store,
  saveAttempt,
  saveEvent,
  trialsOf,
} from '@evalfarm/results';
import { planRun } from '@evalfarm/scheduler';
import { DEFAULT_LIMITS, emptyResult, NO_USAGE, newRunId } from '@evalfarm/shared';
import { loadSuites } from '@evalfarm/suites';
import { viewRoutes } from '../../packages/results/src/views/routes.ts';
import { regradeOrigin, writeRegrade } from '../../packages/scheduler/src/regrade.ts';
import { onCleanUp, Project } from './project.ts';

const EMPTY_ARCHIVE = gzipSync(Buffer.alloc(1024));

export const scored = (score, more = {}, check = {}) => ({
  status: 'scored',
  ended: 'end_turn',
  score,
  passed: score === 1,
  checks: [{ name: 'works', weight: 1, score, reason: null, ...check }],
  ...more,
});
export const error = (kind, message = 'down') => ({ status: 'error', kind, message, retryable: false });

export function target(model, agent = 'a', spec = {}) {
  return { agent, model, modelSpec: null, spec: { kind: 'command', command: 'true', ...spec } };
}

/** A project with a real store, whose trials get the results that a test gives them. It starts no container. */
export class ScriptedStore extends Project {
  store = Store.create(join(this.dir, '.evalfarm/store'));
  routes = viewRoutes(this.store);

  constructor() {
    super();
    onCleanUp(() => this.store[Symbol.dispose]());
  }

  /** `tests` has each test's fields by its name. */
  async plan(tests, targets = [target('m')], repeats = 1) {
    const all = Object.entries(tests).map(([name, fields]) => ({
      name,
      prompt: 'p',
      checks: { works: { equals: 'yes' } },
      ...fields,
    }));
    this.write({ 's.eval.json': JSON.stringify({ tests: all }) });
    const suites = await loadSuites(['s'], this.dir);
    for (const { spec } of targets) if (spec.files) suites.blobs.set(spec.files, Buffer.from(spec.files));
    return planRun(suites, targets, { repeats });
  }

  /** `outcomeOf` gives a trial's score, its outcome or a list of its attempts' outcomes, or nothing to leave it pending. */
  run(plan, outcomeOf, costUsd = 0) {
    return this.finish(createRun(this.store, plan), outcomeOf, costUsd);
  }

  regrade(old, plan, outcomeOf) {
    this.store.putBlobs(plan.blobs);
    const writer = new RunWriter(this.store, {
      id: newRunId(),
      createdAt: Date.now(),
      origin: regradeOrigin(old, plan),
    });
    this.store.transaction(() => allAtOnce(writeRegrade(this.store, writer, old, plan)));
    return this.finish(findRun(this.store, writer.id), outcomeOf, 0);
  }

  finish(run, outcomeOf, costUsd) {
    const { store } = this;
    store.putBlobs([['snapshot', EMPTY_ARCHIVE]]);
    store.transaction(() => {
      for (const { id: trial, test, target, repeat } of trialsOf(store, run.id)) {
        const given = [outcomeOf({ ...run.targets[target], test: run.tests[test].name, repeat }) ?? []].flat();
        for (const [index, one] of given.entries()) {
          const outcome = typeof one === 'number' ? scored(one) : one;
          const result = { ...emptyResult('w', DEFAULT_LIMITS, outcome), snapshots: ['snapshot'] };
          const call = { type: 'call', trial, attempt: result.attempt, worker: 'w', at: 1, seq: 0 };
          saveEvent(store, { ...call, usage: NO_USAGE, costUsd });
          saveAttempt(store, trial, result);
          if (index === given.length - 1) finishTrial(store, trial, result);
        }
      }
    });
    return run;
  }

  async view(path) {
    return (await this.routes.request(`/api/view/${path}`)).json();
  }
}
