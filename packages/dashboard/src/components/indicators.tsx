// Small indicators of status and score. Each also gives its meaning in words or numbers, so that none depends on
// colour.
import type { Counts, PairView } from '@evalfarm/results/views';
import { formatDifference } from '@evalfarm/shared/display';
import { formatRunState, type StatedRun } from '@evalfarm/shared/run-state';
import type { ReactNode } from 'react';
import { formatCount } from '../format.ts';

const ICONS: Record<string, string> = {
  passed: '✓',
  finished: '✓',
  ready: '✓',
  won: '✓',
  improved: '▲',
  rose: '△',
  failed: '✗',
  regressed: '▼',
  dropped: '▽',
  error: '!',
  sick: '!',
  running: '●',
  racing: '●',
};

/** `kind` chooses the icon and the colour. */
export function Badge({ children: words, kind = words }: { children: string; kind?: string }): ReactNode {
  return (
    <span className={`badge ${kind}`}>
      {ICONS[kind] && <span aria-hidden="true">{ICONS[kind]} </span>}
      {words}
    </span>
  );
}

export function RunStateBadge({ run }: { run: StatedRun }): ReactNode {
  return <Badge kind={run.state === 'finished' && run.errors > 0 ? 'error' : run.state}>{formatRunState(run)}</Badge>;
}

interface IntervalProps {
  value: number | null;
  interval: [number, number] | null;
  /** Use a scale from -1 to 1 with a line at 0, instead of one from 0 to 1. */
  isDifference?: boolean;
}

export function IntervalBar({ value, interval, isDifference }: IntervalProps): ReactNode {
  if (value === null || !interval) return null;
  const at = (x: number): string => `${100 * (isDifference ? (x + 1) / 2 : x)}%`;
  return (
    <svg className={isDifference ? 'interval signed' : 'interval'} aria-hidden="true">
      <line className="track" x1="0" x2="100%" y1="50%" y2="50%" />
      {(isDifference ? [0] : [0, 0.5, 1]).map((x) => (
        <line key={x} className={isDifference ? 'zero' : 'track'} x1={at(x)} x2={at(x)} y1="10%" y2="90%" />
      ))}
      <line className="range" x1={at(interval[0])} x2={at(interval[1])} y1="50%" y2="50%" />
      <circle cx={at(value)} cy="50%" r="4.5" />
    </svg>
  );
}

const COUNT_KEYS = ['passed', 'failed', 'errors', 'cancelled', 'pending'] as const;

export function describeCounts(counts: Counts): string {
  return COUNT_KEYS.filter((key) => counts[key] > 0)
    .map((key) => (key === 'errors' ? formatCount(counts.errors, 'error') : `${formatCount(counts[key])} ${key}`))
    .join(', ');
}

export function OutcomeBar({ counts }: { counts: Counts }): ReactNode {
  return (
    <div className="outcomes">
      <div aria-hidden="true">
        {COUNT_KEYS.map(
          (key) => counts[key] > 0 && <span key={key} className={key} style={{ flexGrow: counts[key] }} />,
        )}
      </div>
      <small>{describeCounts(counts)}</small>
    </div>
  );
}

/** The difference between two scores. It gets an arrow and a colour only when it is statistically significant. */
export function Difference({ pair: { difference, better } }: { pair: PairView }): ReactNode {
  if (difference === null) return '-';
  const [kind, sign] = better === 'b' ? ['improved', '▲ '] : better === 'a' ? ['regressed', '▼ '] : ['', ''];
  return <span className={`difference ${kind}`}>{sign + formatDifference(difference)}</span>;
}
