import {
  createRun,
  demandPrices,
  estimate,
  loadSuites,
  type Plan,
  planRun,
  resolveTargets,
  Store,
  StoreResults,
  selectTests,
} from '@evalfarm/scheduler';
import { durationMs, type Limits, loadConfig, parseInput, resolveModel } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import { follow } from '../follow.ts';
import type { Permissions, Selection } from '../options.ts';
import { clientOf, patienceOf } from '../places.ts';
import { Sweep } from '../sweep.ts';
import { renderPlan } from '../view/plan.ts';
import { printResult, tell } from '../view/text.ts';
import { printOutcome, type ReportOptions } from './report.ts';

interface Options extends ReportOptions, Selection, Permissions {
  model?: string[];
  agent?: string[];
  repeats: number;
  timeout?: string;
  maxTurns?: number;
  budget?: number;
  dryRun?: boolean;
}

export default async function run(suites: string[], options: Options): Promise<number> {
  const { agent: agents = [], model: models = [], budget } = options;
  const config = loadConfig(process.cwd());
  const { tests, blobs } = await loadSuites(suites, process.cwd());
  const { targets, notices } = await resolveTargets({ agents, models }, config, process.env, blobs);
  const plan = planRun({ tests: selectTests(tests, options), blobs }, targets, {
    ...options,
    limits: overrides(options),
  });
  const capped = plan.tests.find(({ limits }) => limits.maxCostUsd);
  if (budget || capped) await demandPrices(targets, budget ? '--budget' : `The cost limit of the test ${capped?.name}`);
  for (const notice of [...notices, ...plan.notices]) tell(notice);
  if (options.dryRun) return printPlan(plan, options);
  if (options.server) {
    const client = clientOf(options.server);
    return follow(client, await client.submit(plan, { budget, patienceMs: patienceOf(options) }), options);
  }
  // In a fleet, only the workers need the keys.
  for (const { modelSpec } of options.redis ? [] : targets)
    if (modelSpec) resolveModel(modelSpec.id, config, process.env);

  await using sweep = new Sweep(options);
  await sweep.ready();
  using store = Store.create(options.store);
  await sweep.claim(store, plan.blobs.bytes);
  const created = createRun(store, plan, budget);
  using _lock = store.lockRun(created.id);
  await sweep.finish(store, created);
  return await printOutcome(new StoreResults(store), created.id, options);
}

function overrides({ timeout, maxTurns }: Options): Partial<Limits> {
  return {
    ...(timeout === undefined ? {} : { timeoutMs: parseInput(durationMs, timeout, '--timeout') }),
    ...(maxTurns === undefined ? {} : { maxTurns }),
  };
}

function printPlan(plan: Plan, options: Options): number {
  using store = Store.exists(options.store) ? Store.open(options.store) : undefined;
  const targets = estimate(plan, store);
  const total = targets.reduce((sum, { trials }) => sum + trials, 0);
  const costUsd = targets.reduce<number | null>(
    (sum, one) => (sum === null || one.costUsd === null ? null : sum + one.costUsd),
    0,
  );
  printResult(
    options,
    { tests: plan.tests.map(({ name }) => name), repeats: plan.repeats, total, costUsd, targets },
    renderPlan,
  );
  return EXIT.ok;
}
