import { withOrigin } from '@evalfarm/scheduler';
import { agentVersionOf, type Config, loadConfig, type Plan, type Target } from '@evalfarm/shared';
import { DEFAULT_SEED } from '@evalfarm/suites';
import { cwdOf } from '../options.ts';
import type { RunOptions } from '../run.ts';
import { entriesBehind, withVariants } from '../targets/variants.ts';
import { RECORDED_FIELDS, type Sweep } from './fields.ts';

/** Adds to a plan the sweep file that plans it again. */
export function withSweep(plan: Plan, options: RunOptions, configFolder: string): Plan {
  const cwd = cwdOf(options);
  const fields = inOrder({
    ...options,
    ...targetFields(plan.targets, withVariants(loadConfig(configFolder), options.variants, cwd), cwd),
    models: undefined,
    repeats: plan.repeats,
    seed: options.seed ?? (options.sample || options.race || options.stopAtWidth ? DEFAULT_SEED : undefined),
    // A value may be a secret.
    env: Object.keys(options.env ?? {}),
  });
  return withOrigin(plan, { sweep: { fields, cwd } });
}

/** The exact pairs, and the definitions of their agents, with each package at the version that the run has. */
export function targetFields(targets: Target[], config: Config, cwd: string): Pick<Sweep, 'targets' | 'agents'> {
  const agents = entriesBehind(
    targets.map(({ agent }) => agent),
    config,
    cwd,
  );
  for (const { agent, spec } of targets) {
    const version = spec.kind === 'command' && !agent.includes('@') && agentVersionOf(spec);
    if (version) agents.set(agent, { ...agents.get(agent), version });
  }
  return {
    targets: targets.map(({ agent, model }) => (model === null ? { agent } : { agent, model })),
    agents: Object.fromEntries(agents),
  };
}

/** The recorded fields that say something, in the order in which they are printed. */
export function inOrder(values: Record<string, unknown>): Sweep {
  const isEmpty = (value: unknown): boolean =>
    (value ?? false) === false || (typeof value === 'object' && Object.keys(value as object).length === 0);
  return Object.fromEntries(
    Object.keys(RECORDED_FIELDS).flatMap((name) => (isEmpty(values[name]) ? [] : [[name, values[name]]])),
  );
}
