import * as z from 'zod';

/** Trials that `--reuse` cannot take from the store, all for the same reason. */
const reuseReasonSchema = z.object({
  reason: z.string(),
  trials: z.int().min(0),
  /** The first few of their tests. */
  tests: z.array(z.string()),
});
export type ReuseReason = z.infer<typeof reuseReasonSchema>;

/** What a run with `--reuse` keeps in its origin. */
export const reuseOriginSchema = z.object({ reasons: z.array(reuseReasonSchema) });

/** What `--reuse` would do with one target's trials. */
export interface TargetReuse {
  /** The trials that are taken with their scores. */
  reused: number;
  /** The trials whose stored work is graded again. */
  regraded: number;
  /** What the work of both cost. Null if a price is unknown. */
  savedUsd: number | null;
  /** Why the others run, the commonest reason first. */
  reasons: ReuseReason[];
}

/** How many of a target's trials run their agent. */
export function trialsToRun({ trials, reuse }: { trials: number; reuse?: TargetReuse }): number {
  return trials - (reuse ? reuse.reused + reuse.regraded : 0);
}
