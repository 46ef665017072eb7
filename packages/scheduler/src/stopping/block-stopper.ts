import { cancelTarget, type Run, type Store, saveStoppingState, type TrialScore, trialScores } from '@evalfarm/results';
import type { RuleOf } from '@evalfarm/shared';
import type { BlockRule, BlockScores } from './block-rule.ts';
import { Race } from './race.ts';
import type { Stopper, StopperUpdate } from './stopper.ts';
import { WidthRule } from './width.ts';

const TRIALS_PER_UPDATE = 20_000;
/** Trials may start this far ahead of the rule, so that one slow trial does not idle the farm. The larger of the two holds. */
const LEAD = { trialsPerSlot: 3, shareOfSeen: 0.1 };

/**
 * Gives a rule the run's blocks in their order, each once every live target has finished it. In the order of finishing,
 * quick failures would come before slow successes.
 */
export class BlockStopper implements Stopper {
  private readonly rule: BlockRule;
  private readonly repeatsPerBlock: number;
  /** The number of the last trial of the last block that the rule has seen. */
  private lastSeen = 0;
  private blocks = 0;
  private savedBlocks: number | undefined;
  private appliedStops = 0;
  private hasNews = true;

  constructor(
    private readonly store: Store,
    private readonly run: Run,
    settings: RuleOf<'race' | 'width'>,
  ) {
    const targets = run.targets.length;
    this.repeatsPerBlock = settings.kind === 'race' ? 1 : run.repeats;
    this.rule =
      settings.kind === 'race'
        ? new Race(settings, { targets, blocks: run.tests.length * run.repeats })
        : new WidthRule(settings.width, targets);
  }

  noteFinished(): void {
    this.hasNews = true;
  }

  update(): StopperUpdate {
    const end = this.lastSeen + TRIALS_PER_UPDATE;
    while (this.hasNews && this.lastSeen < end) this.hasNews = this.addNextBlock();
    const cancelled = this.hasNews || this.blocks === this.savedBlocks ? new Map() : this.save();
    return { cancelled, hasStaleJobs: cancelled.size > 0, isBehind: this.hasNews };
  }

  lastAllowed(_target: number, slots: number): number {
    const liveTrials = Math.max(1, this.rule.live.length) * this.repeatsPerBlock;
    const lead = Math.max((LEAD.trialsPerSlot * slots) / liveTrials, LEAD.shareOfSeen * this.blocks);
    return this.lastSeen + (1 + Math.ceil(lead)) * this.largestBlock;
  }

  private get largestBlock(): number {
    return this.run.targets.length * this.repeatsPerBlock;
  }

  /** Returns false if the rule must wait, or has nothing left to see. */
  private addNextBlock(): boolean {
    const live = new Set(this.rule.live);
    const next = trialScores(this.store, this.run.id, [this.lastSeen + 1, this.lastSeen + this.largestBlock]);
    // A block is smaller where a target leaves its test out.
    const end = next.findIndex((trial) => !this.isSameBlock(trial, next[0] as TrialScore));
    const block = end < 0 ? next : next.slice(0, end);
    if (live.size === 0 || block.length === 0 || block.some(({ target, isOpen }) => isOpen && live.has(target)))
      return false;
    const scores: BlockScores = new Map(this.rule.live.map((target) => [target, []]));
    for (const { target, score } of block) if (score !== null) scores.get(target)?.push(score);
    this.rule.add(scores);
    this.lastSeen += block.length;
    this.blocks++;
    return true;
  }

  private isSameBlock(one: TrialScore, other: TrialScore): boolean {
    return one.test === other.test && (this.repeatsPerBlock > 1 || one.repeat === other.repeat);
  }

  private save(): Map<number, number> {
    const { store, run } = this;
    const state = this.rule.state();
    const cancelled = store.transaction(() => {
      saveStoppingState(store, run.id, state);
      return state.stops
        .slice(this.appliedStops)
        .map(({ target }): [number, number] => [target, cancelTarget(store, run.id, target)]);
    });
    [this.savedBlocks, this.appliedStops] = [state.blocks, state.stops.length];
    return new Map(cancelled.filter(([, count]) => count > 0));
  }
}
