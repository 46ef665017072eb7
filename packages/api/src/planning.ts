import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { assertPricesKnown, modelSpecOf, providerOfModel, resolveModel } from '@evalfarm/models';
import { assertTestsFitRequest, planSelection } from '@evalfarm/scheduler';
import {
  type BlobHolder,
  BlobSet,
  CONFIG_FILE,
  durationMs,
  loadConfig,
  type ModelSpec,
  modelsOf,
  type Plan,
  type ProtocolName,
  parseInput,
  UserError,
} from '@evalfarm/shared';
import { selectTests } from '@evalfarm/suites';
import {
  cwdOf,
  type EnvOption,
  type FolderOptions,
  type JudgeOption,
  type Permissions,
  type SubsetOptions,
  type TestSelection,
} from './options.ts';
import { resolveTargets, type TargetChoice } from './targets/targets.ts';
import { type AgentEntries, withVariants } from './targets/variants.ts';

export interface PlanningOptions
  extends Pick<FolderOptions, 'cwd'>,
    TestSelection,
    SubsetOptions,
    TargetChoice,
    Permissions,
    JudgeOption,
    EnvOption {
  /** Variants and agents of your own, as under `agents` in evalfarm.yaml. Their paths start at `cwd`. */
  variants?: AgentEntries;
  /** Default 1. */
  repeats?: number;
  timeout?: string;
  maxTurns?: number;
  /** In USD, for the whole run. */
  budget?: number;
}

/** Makes a plan from the names of suites and targets, with the config in `cwd`. Its blobs go into `blobs`. */
export async function planFrom(
  names: string[],
  options: PlanningOptions & { server?: string },
  cwd: string,
  blobs: BlobHolder = new BlobSet(),
): Promise<Plan> {
  const { tests, tags, first, sample, seed, env, repeats = 1, budget, timeout, maxTurns } = options;
  if (options.targets && (options.agents?.length || options.models?.length))
    throw new UserError('"targets" names the exact pairs, so it goes with no "agents" or "models".');
  const config = withVariants(loadConfig(cwd), options.variants, cwdOf(options));
  const selected = await selectTests(names, cwd, { tests, tags, first, sample, seed, env });
  if (options.server) assertTestsFitRequest(selected.count);
  const agentBlobs = new BlobSet();
  const { targets, notices } = await resolveTargets(options, config, process.env, agentBlobs);
  const limits = {
    ...(timeout === undefined ? {} : { timeoutMs: parseInput(durationMs, timeout, '--timeout') }),
    ...(maxTurns === undefined ? {} : { maxTurns }),
  };
  const plan = await planSelection(
    selected,
    { targets, agentBlobs },
    { ...options, repeats, limits, ...judgeOptions(options, cwd) },
    blobs,
  );
  const capped = plan.tests.find((test) => test.limits.maxCostUsd);
  if (budget || capped)
    await assertPricesKnown(
      modelsOf(budget ? plan : { targets, tests: [] }),
      budget ? '--budget' : `The cost limit of the test ${capped?.name}`,
    );
  return { ...plan, notices: [...notices, ...plan.notices] };
}

/** What a plan needs to know of --judge. */
export function judgeOptions(
  options: JudgeOption,
  cwd: string,
): { judge: ModelSpec | undefined; judgeProtocols?: ProtocolName[] } {
  if (options.judge === undefined) return { judge: undefined };
  const config = loadConfig(cwd);
  const judge = modelSpecOf(options.judge, config);
  return { judge, judgeProtocols: providerOfModel(judge.id, config, process.env).protocols };
}

/** Returns the folder whose evalfarm.yaml applies: ai-eval's project if it has one, and otherwise `cwd`. */
export function configFolderOf(project: string | undefined, cwd: string): string {
  return project && existsSync(join(project, CONFIG_FILE)) ? project : cwd;
}

/** Throws if a model's API key is not set. Only for a run on this machine: in a fleet, only the workers need keys. */
export function assertKeysSet(models: ModelSpec[], configFolder: string): void {
  const config = loadConfig(configFolder);
  for (const { id } of models) resolveModel(id, config, process.env);
}
