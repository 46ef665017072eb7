import { createRun, loadSuites, planRun, resolveTargets, Store, selectTests } from '@evalfarm/scheduler';
import { durationMs, type Limits, loadConfig, parseInput, resolveModel } from '@evalfarm/shared';
import type { CommonOptions, Permissions, Selection } from '../options.ts';
import { Sweep } from '../sweep.ts';
import { tell } from '../view/text.ts';
import { printOutcome } from './report.ts';

interface Options extends CommonOptions, Selection, Permissions {
  model?: string[];
  agent?: string[];
  repeats: number;
  concurrency?: number;
  timeout?: string;
  maxTurns?: number;
}

export default async function run(suites: string[], options: Options): Promise<number> {
  const { agent = [], model = [] } = options;
  const config = loadConfig(process.cwd());
  const { tests, blobs } = await loadSuites(suites, process.cwd());
  const targets = await resolveTargets(agent, model, config, blobs);
  for (const target of targets) if (target.model !== null) resolveModel(target.model, config, process.env);
  const plan = planRun({ tests: selectTests(tests, options), blobs }, targets, {
    ...options,
    limits: overrides(options),
  });
  for (const notice of plan.notices) tell(notice);

  await using sweep = new Sweep(options.concurrency);
  await sweep.ready();
  using store = Store.create(options.store);
  const created = createRun(store, plan);
  using _lock = store.lockRun(created.id);
  await sweep.finish(store, created);
  return printOutcome(store, created.id, options);
}

function overrides({ timeout, maxTurns }: Options): Partial<Limits> {
  return {
    ...(timeout === undefined ? {} : { timeoutMs: parseInput(durationMs, timeout, '--timeout') }),
    ...(maxTurns === undefined ? {} : { maxTurns }),
  };
}
