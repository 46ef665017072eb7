// The options that end a run's trials early.
import { withOrigin } from '@evalfarm/scheduler';
import {
  FIRST_REPEATS,
  MAX,
  MIN_TESTS_FOR_WIDTH,
  type Plan,
  plural,
  type StoppingRule,
  UserError,
} from '@evalfarm/shared';
import { DEFAULT_SEED } from '@evalfarm/suites';
import { DEFAULT_CONFIDENCE } from './defaults.ts';

export interface StoppingOptions {
  /** Drops each target as soon as it is beaten, until the `best` are left. */
  race?: boolean;
  /** How many winners a race looks for. Default 1. */
  best?: number;
  /** How sure a race must be that a target is beaten. Default 0.95. */
  confidence?: number;
  /** Stops each target once its 95% interval is no wider than this. */
  stopAtWidth?: number;
  /** Runs the repeats after the third only for tests on which a target's first three disagree. */
  adaptiveRepeats?: boolean;
}

/** A scheduler of an earlier format would drop the rule, and run every trial. */
const STOPPING_JOB_VERSION = 4;
/** At the default confidence, a target that always wins needs this many. */
const FEW_BLOCKS = 7;

export function withStoppingRule(plan: Plan, options: StoppingOptions & { seed?: number }): Plan {
  const stopping = ruleOf(options);
  if (!stopping) return plan;
  const targets = plural(plan.targets.length, 'target');
  if (stopping.kind === 'race' && plan.targets.length <= stopping.best)
    throw new UserError(
      `A race for the best ${stopping.best} needs more than the ${targets} given. Add some with -m or -a.`,
    );
  if (stopping.kind === 'race' && plan.targets.length > MAX.targetsPerRace)
    throw new UserError(`A race holds at most ${MAX.targetsPerRace} targets, and this one has ${targets}.`);
  if (stopping.kind === 'adaptive-repeats' && plan.repeats <= FIRST_REPEATS)
    throw new UserError(
      `--adaptive-repeats always runs ${FIRST_REPEATS} repeats, so it needs -n ${FIRST_REPEATS + 1} or more, not ${plan.repeats}.`,
    );
  const notices = [...plan.notices, ...tooSmallFor(stopping, plan)];
  return withOrigin({ ...plan, notices }, { stopping }, STOPPING_JOB_VERSION);
}

function tooSmallFor({ kind }: StoppingRule, { tests, repeats }: Plan): string[] {
  if (kind === 'race' && tests.length * repeats <= FEW_BLOCKS)
    return [
      `A race of only ${plural(tests.length * repeats, 'block')} can hardly name a winner. Add tests, or raise -n.`,
    ];
  if (kind === 'width' && tests.length <= MIN_TESTS_FOR_WIDTH)
    return [`--stop-at-width saves nothing here, since it always runs ${MIN_TESTS_FOR_WIDTH} tests.`];
  return [];
}

function ruleOf(options: StoppingOptions & { seed?: number }): StoppingRule | undefined {
  const { race, best, confidence, stopAtWidth: width, adaptiveRepeats, seed = DEFAULT_SEED } = options;
  const given = [race && '--race', width && '--stop-at-width', adaptiveRepeats && '--adaptive-repeats'].filter(Boolean);
  if (given.length > 1) throw new UserError(`A run has one stopping rule. Choose between ${given.join(' and ')}.`);
  if (race) return { kind: 'race', best: best ?? 1, confidence: confidence ?? DEFAULT_CONFIDENCE, seed };
  if ((best ?? confidence) !== undefined)
    throw new UserError(`${best === undefined ? '--confidence' : '--best'} is for a race. Add --race.`);
  if (width) return { kind: 'width', width, seed };
  return adaptiveRepeats ? { kind: 'adaptive-repeats' } : undefined;
}
