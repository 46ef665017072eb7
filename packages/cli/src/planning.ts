import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  demandPrices,
  loadSuites,
  type Plan,
  planRun,
  resolveTargets,
  selectTests,
  type Target,
} from '@evalfarm/scheduler';
import { CONFIG_FILE, durationMs, loadConfig, parseInput, resolveModel } from '@evalfarm/shared';
import type { Permissions, Selection } from './options.ts';

export interface PlanningOptions extends Selection, Permissions {
  model?: string[];
  agent?: string[];
  repeats: number;
  timeout?: string;
  maxTurns?: number;
  budget?: number;
}

/** From the names of suites and targets, and the config in `cwd`. */
export async function planFrom(names: string[], options: PlanningOptions, cwd: string): Promise<Plan> {
  const { agent: agents = [], model: models = [], budget, timeout, maxTurns } = options;
  const config = loadConfig(cwd);
  const suites = await loadSuites(names, cwd);
  const { targets, notices } = await resolveTargets({ agents, models }, config, process.env, suites.blobs);
  const limits = {
    ...(timeout === undefined ? {} : { timeoutMs: parseInput(durationMs, timeout, '--timeout') }),
    ...(maxTurns === undefined ? {} : { maxTurns }),
  };
  const plan = planRun({ ...suites, tests: selectTests(suites.tests, options) }, targets, { ...options, limits });
  const capped = plan.tests.find((test) => test.limits.maxCostUsd);
  if (budget || capped) await demandPrices(targets, budget ? '--budget' : `The cost limit of the test ${capped?.name}`);
  return { ...plan, notices: [...notices, ...plan.notices] };
}

/** For ai-eval, the project's own config comes before that of the working folder. */
export function configFolderOf(project: string | undefined): string {
  return project && existsSync(join(project, CONFIG_FILE)) ? project : process.cwd();
}

/** For a run on this machine. In a fleet, only the workers need them. */
export function demandKeys(targets: Target[], cwd: string): void {
  const config = loadConfig(cwd);
  for (const { modelSpec } of targets) if (modelSpec) resolveModel(modelSpec.id, config, process.env);
}
