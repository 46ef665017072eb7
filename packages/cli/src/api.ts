// What `import … from 'evalfarm/api'` gives. docs/results.md has an example.
import { resolve } from 'node:path';
import * as scheduler from '@evalfarm/scheduler';
import { type Limits, parseInput } from '@evalfarm/shared';
import * as z from 'zod';
import { DEFAULT_STORE } from './options.ts';
import { demandKeys, planFrom } from './planning.ts';
import { Sweep } from './sweep.ts';

export type { Results, RunSummary, TargetSummary, TrialDetail, TrialRecord } from '@evalfarm/scheduler';
export { UserError } from '@evalfarm/shared';

export interface TestInfo {
  suite: string;
  name: string;
  tags: string[];
  /** One for each step. */
  prompts: string[];
  checks: string[];
  limits: Limits;
}

/** The flags of `evalfarm run`, under these names. Durations are text, such as "5m". */
export interface RunOptions {
  suites: string[];
  models?: string[];
  agents?: string[];
  repeats?: number;
  tests?: string[];
  tags?: string[];
  concurrency?: number;
  timeout?: string;
  maxTurns?: number;
  budget?: number;
  patience?: string;
  allowNetwork?: boolean;
  redis?: string;
  prefix?: string;
  store?: string;
  /** Has the suites, evalfarm.yaml and the store. Default: the working folder. */
  cwd?: string;
  /** Stops the run. Its summary then has pending trials, and `evalfarm resume` finishes it. */
  signal?: AbortSignal;
  /** Called once a trial is stored. */
  onTrial?(trial: scheduler.TrialRecord): void;
  /** For pauses and the like. Default: stderr. */
  onMessage?(message: string): void;
}

const count = z.int().positive().optional();
const names = z.array(z.string()).optional();
const runSchema = z.object({
  suites: z.array(z.string()).min(1),
  models: names,
  agents: names,
  tests: names,
  tags: names,
  repeats: count,
  concurrency: count,
  maxTurns: count,
  budget: z.number().positive().optional(),
});

/** Throws a UserError if any suite is bad. */
export async function loadSuites(suites: string[], cwd = process.cwd()): Promise<TestInfo[]> {
  return (await scheduler.loadSuites(suites, resolve(cwd))).tests.map(({ suite, tags, limits, spec }) => ({
    suite,
    name: spec.name,
    tags,
    prompts: spec.steps.map(({ prompt }) => prompt),
    checks: spec.steps.flatMap(({ checks }) => checks.map(({ name }) => name)),
    limits,
  }));
}

export async function run(options: RunOptions): Promise<scheduler.RunSummary> {
  const {
    suites,
    models: model,
    agents: agent,
    tests: test,
    tags: tag,
    repeats = 1,
  } = parseInput(runSchema, options, 'run');
  const { onTrial, onMessage: say = console.error, signal, budget, redis } = options;
  const cwd = resolve(options.cwd ?? '');
  const plan = await planFrom(suites, { ...options, model, agent, test, tag, repeats }, cwd);
  for (const notice of plan.notices) say(notice);
  if (!redis) demandKeys(plan.targets, cwd);

  await using sweep = new Sweep({ ...options, configFolder: cwd });
  using begun = await sweep.begin(resolve(cwd, options.store ?? DEFAULT_STORE), plan, budget);
  const { store, run: created } = begun;
  const thrown = new AbortController();
  const onRecorded = ({ effect, trial }: scheduler.Recorded): void => {
    try {
      if (effect === 'settled') onTrial?.(scheduler.trialRecord(created, scheduler.findTrial(store, trial.id)));
    } catch (error) {
      thrown.abort(error);
    }
  };
  const stop = AbortSignal.any(signal ? [signal, thrown.signal] : [thrown.signal]);
  await sweep.finish(store, created, { onRecorded, onActivity() {}, say }, stop);
  thrown.signal.throwIfAborted();
  return scheduler.summarize(store, scheduler.findRun(store, created.id));
}

export function openStore(folder = DEFAULT_STORE): scheduler.Results & { close(): void } {
  const store = scheduler.Store.open(folder);
  return Object.assign(new scheduler.StoreResults(store), { close: () => store[Symbol.dispose]() });
}

/** The results that a scheduler serves. */
export function connect(server: string, token = process.env.EVALFARM_TOKEN): scheduler.Results {
  return new scheduler.Client(server, token);
}
