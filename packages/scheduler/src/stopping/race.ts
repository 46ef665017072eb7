// The rule of a race. docs/racing.md explains the test, and bench/racing.bench.ts measures it.
import type { RuleOf, StoppingState, TargetStop } from '@evalfarm/shared';
import type { BlockRule, BlockScores } from './block-rule.ts';

const LARGEST_STAKE = 0.7;
/** Keeps a long run of wins finite. */
const MAX_WEALTH = 1e100;

/** The share of its wealth that each bettor stakes. A small stake suits a small lead, which only many blocks can show. */
function stakesFor(blocks: number): number[] {
  const stakes = [LARGEST_STAKE];
  for (let next = LARGEST_STAKE / 1.5; next >= 4 / Math.sqrt(blocks); next /= 1.5) stakes.push(next);
  return stakes;
}

/** Bettors start with 1, and bet block after block that one target scores more than another. */
class Bet {
  /**
   * The most that they have owned on average. If the target is no better, that reaches x with a chance of at most 1/x,
   * however often one looks (Ville's inequality).
   */
  peak = 1;
  private readonly wealth: number[];

  constructor(private readonly stakes: number[]) {
    this.wealth = stakes.map(() => 1);
  }

  settle(lead: number): void {
    let total = 0;
    for (let index = 0; index < this.stakes.length; index++) {
      const grown = (this.wealth[index] as number) * (1 + (this.stakes[index] as number) * lead);
      this.wealth[index] = Math.min(MAX_WEALTH, grown);
      total += grown;
    }
    this.peak = Math.max(this.peak, total / this.stakes.length);
  }
}

/** Drops a target once `best` others have each beaten it. */
export class Race implements BlockRule {
  live: number[];
  private blocks = 0;
  private readonly stops: TargetStop[] = [];
  /** For each target, the bet on each of the others against it. */
  private readonly against: Bet[][];

  constructor(
    private readonly rule: Pick<RuleOf<'race'>, 'best' | 'confidence'>,
    size: { targets: number; blocks: number },
  ) {
    const stakes = stakesFor(size.blocks);
    this.live = Array.from({ length: size.targets }, (_, target) => target);
    this.against = this.live.map(() => this.live.map(() => new Bet(stakes)));
  }

  add(scores: BlockScores): void {
    this.blocks++;
    // An error says nothing about a target, so its pairs sit this block out.
    const scored = this.live.flatMap((target) => scores.get(target)?.map((score) => ({ target, score })) ?? []);
    for (const one of scored) {
      for (const rival of scored)
        if (rival.score !== one.score) this.against[one.target]?.[rival.target]?.settle(rival.score - one.score);
    }
    this.dropBeaten();
    if (this.live.length > this.rule.best) return;
    for (const target of this.live.splice(0)) this.stops.push({ target, afterBlocks: this.blocks, beatenBy: [] });
  }

  state(): StoppingState {
    const dropped = new Set(this.stops.filter(({ beatenBy }) => beatenBy.length > 0).map(({ target }) => target));
    const evidence = this.against.map((_, target) =>
      dropped.has(target) ? 1 : Math.min(1, Math.log(this.caseAgainst(target).wealth) / Math.log(this.threshold())),
    );
    return { blocks: this.blocks, stops: [...this.stops], evidence };
  }

  /** The last drop names the winner. Of two equal targets either could be dropped, so each gets half of the risk. */
  private threshold(): number {
    return (this.live.length > this.rule.best + 1 ? 1 : 2) / (1 - this.rule.confidence);
  }

  private dropBeaten(): void {
    const cases = this.live
      .filter((target) => this.against[target]?.some(({ peak }) => peak >= this.threshold()))
      .map((target) => ({ target, ...this.caseAgainst(target) }));
    for (const { target, wealth, beatenBy } of cases.sort((a, b) => b.wealth - a.wealth)) {
      if (wealth < this.threshold() || this.live.length === this.rule.best) return;
      this.stops.push({ target, afterBlocks: this.blocks, beatenBy });
      this.live = this.live.filter((one) => one !== target);
    }
  }

  /** Its `best` strongest rivals, and the wealth of the weakest bet among those. */
  private caseAgainst(target: number): { wealth: number; beatenBy: number[] } {
    const rivals = (this.against[target] ?? [])
      .flatMap(({ peak }, rival) => (rival === target ? [] : { rival, peak }))
      .sort((a, b) => b.peak - a.peak)
      .slice(0, this.rule.best);
    return { wealth: rivals.at(-1)?.peak ?? 1, beatenBy: rivals.map(({ rival }) => rival) };
  }
}
