// What a run took from the store, in figures and in the words of every report.
import { formatCost, plural, type ReuseReason, shortList } from '@evalfarm/shared';
import { sum } from '../statistics/scores.ts';
import { reusedFrom } from '../store/reuse.ts';
import type { Store } from '../store/store.ts';

export interface ReuseSummary {
  /** The trials that were taken with their scores. */
  reused: number;
  /** The trials whose stored work was graded again. */
  regraded: number;
  /** What the agents' work in both had cost. Null if a price is unknown. */
  savedUsd: number | null;
  /** The runs that did the work, newest first, and when its first and last trial began, in ISO 8601. */
  from: { run: string; trials: number; oldest: string; newest: string }[];
  /** Why the other trials had to run, as it stood when the run was planned. */
  reasons: ReuseReason[];
}

const SHOWN_REASONS = 5;

export function reuseSummary(store: Store, run: string, reasons: ReuseReason[]): ReuseSummary {
  const sources = reusedFrom(store, run);
  const savedUsd = sum(sources.map((source) => source.savedUsd ?? Number.NaN));
  return {
    reused: sum(sources.map(({ reused }) => reused)),
    regraded: sum(sources.map(({ regraded }) => regraded)),
    savedUsd: Number.isNaN(savedUsd) ? null : savedUsd,
    from: sources.map((source) => ({
      run: source.run,
      trials: source.reused + source.regraded,
      oldest: new Date(source.oldest).toISOString(),
      newest: new Date(source.newest).toISOString(),
    })),
    reasons,
  };
}

/** `quote` makes a text safe to show. */
export function reuseNotes(
  { reuse, total }: { reuse?: ReuseSummary; total: number },
  quote: (text: string, maxChars?: number) => string,
): string[] {
  if (!reuse) return [];
  const { reused, regraded, savedUsd, from, reasons } = reuse;
  const why = reasons
    .slice(0, SHOWN_REASONS)
    .map(({ trials, reason }) => `${plural(trials, 'trial')} not reused: ${quote(reason, 400)}.`);
  if (reused + regraded === 0) return why;
  const sources = from.map(({ run, oldest, newest }) => {
    const days = new Set([oldest, newest].map((time) => time.slice(0, 10)));
    return `${quote(run)} (${[...days].join(' to ')})`;
  });
  const graded = regraded > 0 ? `, and graded ${reused > 0 ? `${regraded} of them` : 'them'} again` : '';
  return [
    `Reused ${reused + regraded} of ${plural(total, 'trial')} from ${from.length > 1 ? 'runs' : 'run'} ${shortList(sources, 5)}${graded}.`,
    ...(savedUsd === 0
      ? []
      : [`That saved ${savedUsd === null ? 'their cost' : formatCost(savedUsd)}, which the costs above include.`]),
    ...why,
  ];
}
