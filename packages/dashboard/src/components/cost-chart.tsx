import type { LeaderboardRow } from '@evalfarm/results/views';
import { formatCost, formatInterval, formatScore } from '@evalfarm/shared/display';
import * as Plot from '@observablehq/plot';
import { type ReactNode, useCallback } from 'react';
import { formatCount, shortName } from '../format.ts';
import { Chart } from './chart.tsx';
import { Section } from './layout.tsx';

type Point = LeaderboardRow & { score: number; costPerTrialUsd: number };

const LABEL = { charPx: 7, heightOfScale: 0.07 };

function isPoint(row: LeaderboardRow): row is Point {
  return row.model !== null && row.score !== null && !row.partial && row.costPerTrialUsd !== null;
}

/**
 * Picks the points that get a label: best first, skipping labels that would overlap. The other points are named on
 * hover.
 */
function pointsToLabel(points: Point[], leftOf: (point: Point) => number): Point[] {
  const placed: Point[] = [];
  const collides = (a: Point, b: Point): boolean =>
    Math.abs(a.score - b.score) < LABEL.heightOfScale &&
    leftOf(a) < leftOf(b) + widthOf(b) &&
    leftOf(b) < leftOf(a) + widthOf(a);
  for (const point of points) if (!placed.some((other) => collides(point, other))) placed.push(point);
  return placed;
}

function widthOf({ label }: Point): number {
  return LABEL.charPx * shortName(label).length + 16;
}

function options(points: Point[], width: number): Plot.PlotOptions {
  const costs = points.map((point) => point.costPerTrialUsd);
  const [min, max] = [Math.min(...costs), Math.max(...costs)];
  // Use a log scale when costs differ by orders of magnitude.
  const scale: Plot.ScaleOptions =
    min > 0 && max > 20 * min
      ? { type: 'log', domain: [min / 1.5, max * 1.5] }
      : { type: 'linear', domain: [0, 1.1 * max] };
  const { apply } = Plot.scale({ x: { ...scale, range: [40, width - 20] } });
  const fits = (point: Point): boolean => apply(point.costPerTrialUsd) + widthOf(point) < width;
  const named = pointsToLabel(points, (point) => apply(point.costPerTrialUsd) - (fits(point) ? 0 : widthOf(point)));
  const at = { x: 'costPerTrialUsd', y: 'score' };
  const label = {
    ...at,
    text: (point: Point) => shortName(point.label),
    fill: 'currentColor',
    stroke: 'var(--surface)',
  };
  return {
    x: { ...scale, label: 'USD for each trial', grid: true, ticks: width / 120, tickFormat: '$~f' },
    y: { domain: [0, 1], label: 'Score', grid: true, ticks: 5, insetTop: 10 },
    marks: [
      Plot.ruleX(points, {
        x: at.x,
        y1: (point) => point.interval?.[0],
        y2: (point) => point.interval?.[1],
        stroke: 'var(--good)',
        strokeOpacity: 0.35,
        strokeWidth: 3,
      }),
      Plot.dot(points, {
        ...at,
        r: 5,
        fill: 'var(--good)',
        tip: true,
        title: (point) =>
          `${point.label}\n${formatScore(point.score)} (${formatInterval(point.interval)}), ${formatCost(point.costPerTrialUsd)} a trial`,
      }),
      Plot.text(named.filter(fits), { ...label, dx: 10, textAnchor: 'start' }),
      Plot.text(
        named.filter((point) => !fits(point)),
        { ...label, dx: -10, textAnchor: 'end' },
      ),
    ],
  };
}

export function CostChart({ rows }: { rows: LeaderboardRow[] }): ReactNode {
  const draw = useCallback((width: number) => options(rows.filter(isPoint), width), [rows]);
  const unpriced = rows.filter(({ model, workCostUsd }) => model && workCostUsd === null).length;
  if (!rows.some((row) => isPoint(row) && row.costPerTrialUsd > 0))
    return unpriced > 0 && <p className="hint">No cost is known, so there is no chart of score against cost.</p>;
  const leftOut = unpriced > 0 ? ` Left out, with no known price: ${formatCount(unpriced, 'target')}.` : '';
  const partial = rows.some((row) => row.partial) ? ' Partial scores are left out.' : '';
  return (
    <Section
      title="Score against cost"
      hint={`Higher and further left is better. The bars are 95% intervals.${leftOut}${partial}`}
    >
      <Chart label="Each target's score against its cost. The leaderboard has the figures." options={draw} />
    </Section>
  );
}
