import { existsSync } from 'node:fs';
import { estimate, namedSuites, type Plan, Store, StoreResults } from '@evalfarm/scheduler';
import { UserError } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import { follow } from '../follow.ts';
import { Gates } from '../gates.ts';
import { printOutcome, type ReportOptions } from '../outcome.ts';
import { clientOf, patienceOf } from '../places.ts';
import { demandKeys, type PlanningOptions, planFrom } from '../planning.ts';
import { Sweep } from '../sweep.ts';
import { finishInTerminal } from '../terminal-sweep.ts';
import { renderPlan } from '../view/plan.ts';
import { printResult, tell } from '../view/text.ts';

interface Options extends ReportOptions, PlanningOptions {
  dryRun?: boolean;
  maxIter?: number;
  image?: string;
  install?: string;
}

const AI_EVAL = 'ai-eval';
const AI_EVAL_FLAGS = { maxIter: '--max-iter', apply: '--apply', cwd: '--cwd', image: '--image', install: '--install' };

async function planOf(suites: string[], options: Options): Promise<{ plan: Plan; configFolder: string }> {
  // A suite of the user's own may have had that name first.
  const isAiEval = suites.includes(AI_EVAL) && !existsSync(AI_EVAL) && !namedSuites(process.cwd()).has(AI_EVAL);
  if (isAiEval && suites.length > 1)
    throw new UserError(
      `${AI_EVAL} runs by itself. To keep it as a test of a suite: evalfarm generate-eval --save FOLDER`,
    );
  if (isAiEval) return (await import('../ai-eval/plan.ts')).planAiEval(options);
  const stray = Object.entries(AI_EVAL_FLAGS).find(([name]) => name in options);
  if (stray)
    throw new UserError(
      `${stray[1]} is for "run ${AI_EVAL}". A suite's tests have their own "feedback", "image" and "install".`,
    );
  return { plan: await planFrom(suites, options, process.cwd()), configFolder: process.cwd() };
}

export default async function run(suites: string[], options: Options): Promise<number> {
  const { budget } = options;
  const { plan, configFolder } = await planOf(suites, options);
  for (const notice of plan.notices) tell(notice);
  const gates = await Gates.of(plan, options);
  if (options.dryRun) return printPlan(plan, options);
  if (options.server) {
    const client = clientOf(options.server);
    return follow(client, await client.submit(plan, { budget, patienceMs: patienceOf(options) }), options, { gates });
  }
  if (!options.redis) demandKeys(plan.targets, configFolder);

  await using sweep = new Sweep({ ...options, configFolder });
  using begun = await sweep.begin(options.store, plan, budget);
  const { store, run: created } = begun;
  await finishInTerminal(sweep, store, created);
  return await printOutcome(new StoreResults(store), created.id, options, { gates });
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
