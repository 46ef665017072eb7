// Stopping rules, which end a run's trials early. A run has at most one.
import * as z from 'zod';
import type { Origin } from './plan.ts';

export const seedSchema = z.int().min(0).max(0xffff_ffff);
export const confidenceSchema = z.number().min(0.5).lt(1);
export const widthSchema = z.number().positive().max(1);

export const stoppingRuleSchema = z.discriminatedUnion('kind', [
  /** Drops each target that is beaten, until `best` are left. */
  z.object({ kind: z.literal('race'), best: z.int().positive(), confidence: confidenceSchema, seed: seedSchema }),
  /** Stops each target once its 95% interval is no wider than `width`. */
  z.object({ kind: z.literal('width'), width: widthSchema, seed: seedSchema }),
  /** Repeats a test beyond the first repeats only where those disagree. */
  z.object({ kind: z.literal('adaptive-repeats') }),
]);
export type StoppingRule = z.infer<typeof stoppingRuleSchema>;
export const stoppedBySchema = z.enum(['race', 'width', 'adaptive-repeats']) satisfies z.ZodType<StoppingRule['kind']>;
export type RuleOf<Kind extends StoppingRule['kind']> = Extract<StoppingRule, { kind: Kind }>;

/** With adaptive repeats, these always run. With only two, no later repeat could change an unbiased estimate of a pass rate. */
export const FIRST_REPEATS = 3;
/** With fewer tests, a lucky start would stop a target, and stopping would bias its score. */
export const MIN_TESTS_FOR_WIDTH = 30;

const count = z.int().min(0);

/** A target that a rule has stopped. */
const targetStopSchema = z.object({
  /** Its position in the run. */
  target: count,
  /** How many blocks the rule had seen. */
  afterBlocks: count,
  /** In a race: the targets with the strongest evidence against it. Empty for a winner. */
  beatenBy: z.array(count),
});
export type TargetStop = z.infer<typeof targetStopSchema>;

/** What a rule has decided so far. It follows from the trials, and is stored so that reports need not work it out. */
export const stoppingStateSchema = z.object({
  /** How many blocks the rule has seen. A block is the trials that the rule waits for together. */
  blocks: count,
  stops: z.array(targetStopSchema),
  /** In a race: for each target, how far the evidence has come towards dropping it, from 0 to 1. */
  evidence: z.array(z.number()).optional(),
});
export type StoppingState = z.infer<typeof stoppingStateSchema>;

export function waitsForBlocks(rule: StoppingRule | undefined): boolean {
  return rule?.kind === 'race' || rule?.kind === 'width';
}

/** The rule that chose a run's trials, also if the run is a regrade or an import of one that had the rule. */
export function stoppedBy(origin: Pick<Origin, 'stopping' | 'stoppedBy'>): StoppingRule['kind'] | undefined {
  return origin.stopping?.kind ?? origin.stoppedBy;
}
