import type { StoppingState } from '@evalfarm/shared';

/** The scores of each target in one block. Errors are left out. */
export type BlockScores = Map<number, number[]>;

/** A rule that sees a run's blocks in their order, and stops targets. It does no I/O, so that benchmarks can replay it. */
export interface BlockRule {
  /** The targets that have not been stopped. */
  readonly live: number[];
  add(scores: BlockScores): void;
  state(): StoppingState;
}
