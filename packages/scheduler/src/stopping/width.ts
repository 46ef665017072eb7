import { intervalOfSums } from '@evalfarm/results';
import { MIN_TESTS_FOR_WIDTH, type StoppingState, type TargetStop } from '@evalfarm/shared';
import type { BlockRule, BlockScores } from './block-rule.ts';

/** Stops each target once the interval that the report shows for it is narrow enough. A block is one test, with all its repeats. */
export class WidthRule implements BlockRule {
  live: number[];
  private blocks = 0;
  private readonly stops: TargetStop[] = [];
  private readonly sums: { count: number; total: number; squares: number }[];

  constructor(
    private readonly width: number,
    targets: number,
  ) {
    this.live = Array.from({ length: targets }, (_, target) => target);
    this.sums = this.live.map(() => ({ count: 0, total: 0, squares: 0 }));
  }

  add(scores: BlockScores): void {
    this.blocks++;
    this.live = this.live.filter((target) => {
      const [sums, repeats] = [this.sums[target], scores.get(target)];
      if (!sums || !repeats?.length) return true;
      const mean = repeats.reduce((total, score) => total + score) / repeats.length;
      sums.count++;
      sums.total += mean;
      sums.squares += mean * mean;
      const [low, high] = intervalOfSums(sums);
      if (sums.count < MIN_TESTS_FOR_WIDTH || high - low > this.width) return true;
      this.stops.push({ target, afterBlocks: this.blocks, beatenBy: [] });
      return false;
    });
  }

  state(): StoppingState {
    return { blocks: this.blocks, stops: [...this.stops] };
  }
}
