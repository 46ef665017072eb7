// How far a run's figures can be trusted.
import { type Ended, plural, targetName } from '@evalfarm/shared';
import { sum } from '../statistics/scores.ts';
import type { EndingCount } from '../store/unusual-trials.ts';
import type { RunSummary } from './summary.ts';
import { type Tally, unfinished } from './tally.ts';

const LIMITS = ['timeout', 'max_turns', 'max_tokens', 'budget', 'oom'] as const satisfies Ended[];

/** Counts of trials. One trial may be in several of them. */
export interface Trust {
  /** Errors, and trials that are pending or cancelled, apart from those that a stopping rule did not need. */
  unscored: number;
  /** The trials with more than one attempt. */
  retried: number;
  /** The trials whose agent was stopped by a limit, and graded on what it left. */
  cutByLimit: number;
  /** The same trials by their `ended`, without the limits that cut none. */
  limits: Partial<Record<(typeof LIMITS)[number], number>>;
  /** The imported trials whose file does not say how they ended. */
  unknownEnding: number;
}

type Counts = Pick<Tally, 'total' | 'errors' | 'pending' | 'cancelled' | 'unneeded'>;

export function trustOf(counts: Counts, endings: EndingCount[]): Trust {
  const count = (how: Ended | null): number =>
    sum(endings.filter(({ ended }) => ended === how).map(({ scored }) => scored));
  return {
    unscored: counts.errors + unfinished(counts),
    retried: sum(endings.map(({ retried }) => retried)),
    cutByLimit: sum(LIMITS.map(count)),
    limits: Object.fromEntries(LIMITS.filter(count).map((limit) => [limit, count(limit)])),
    unknownEnding: count(null),
  };
}

/** A sentence on the whole run, and a line for each target that has something to add to it. */
export interface TrustReport {
  headline: string;
  targets: { target: string; text: string }[];
}

export function describeTrust(summary: RunSummary): TrustReport | null {
  const { total, unneeded = 0, trust, targets } = summary;
  // A scheduler of an earlier version does not count these.
  if (!trust) return null;
  const unknown =
    trust.unknownEnding > 0 &&
    `The imported file does not say whether ${plural(trust.unknownEnding, 'trial')} hit a limit.`;
  const affected = targets.filter((target) => describeCounts(target) !== '');
  if (affected.length === 0) {
    const scored = `Every trial ${unneeded > 0 ? 'that was needed ' : ''}has a score`;
    const headline = unknown ? `${scored}. ${unknown}` : `${scored}, and none was retried or cut by a limit.`;
    return { headline, targets: [] };
  }
  return {
    headline: [`Of ${plural(total, 'trial')}, ${describeCounts(summary, false)}.`, unknown].filter(Boolean).join(' '),
    targets: affected.map((target) => ({
      target: targetName(target),
      text: `of ${target.total}, ${describeCounts(target)}`,
    })),
  };
}

function describeCounts({ errors, pending, trust }: Counts & { trust: Trust }, withCauses = true): string {
  const { unscored, retried, cutByLimit, limits } = trust;
  const cancelled = unscored - errors - pending;
  const causes = (counts: Record<string, number>): string => {
    const texts = Object.entries(counts).flatMap(([cause, count]) => (count > 0 ? `${count} ${cause}` : []));
    return withCauses ? ` (${texts.join(', ')})` : '';
  };
  const were = (count: number): string => `${count} ${count === 1 ? 'was' : 'were'}`;
  const parts = [
    unscored > 0 &&
      `${unscored} had no score${causes({ [errors === 1 ? 'error' : 'errors']: errors, pending, cancelled })}`,
    retried > 0 && `${were(retried)} retried`,
    cutByLimit > 0 && `${were(cutByLimit)} cut by a limit${causes(limits)}`,
  ].filter((part) => part !== false);
  return [parts.slice(0, -1).join(', '), parts.at(-1)].filter(Boolean).join(' and ');
}
