import type { TrendView } from '@evalfarm/results/views';
import { formatInterval, formatScore } from '@evalfarm/shared/display';
import * as Plot from '@observablehq/plot';
import { type ReactNode, useCallback } from 'react';
import { useNavigate } from 'react-router';
import { formatCount, formatDate, shortName } from '../format.ts';
import { runPath } from '../urls.ts';
import { Chart } from './chart.tsx';

type Lines = TrendView['lines'];

/** A shape and a colour for each line. The colours are Okabe and Ito's. */
export const SERIES = ['circle', 'square', 'triangle', 'diamond', 'cross', 'star'] as const;

function options(lines: Lines, width: number): Plot.PlotOptions {
  const points = lines.flatMap(({ name, points }) =>
    points.map((point) => ({ ...point, name: shortName(name), date: new Date(point.started) })),
  );
  const domain = lines.map(({ name }) => shortName(name));
  const at = { x: 'date', y: 'score' };
  return {
    x: { type: 'time', inset: 12, ticks: width / 110 },
    y: { domain: [0, 1], label: 'Score', grid: true, ticks: 5, inset: 6 },
    color: { domain, range: SERIES.map((_, index) => `var(--series-${index + 1})`) },
    symbol: { domain, range: [...SERIES], legend: true },
    marks: [
      // Several bands would hide each other, and the lines.
      Plot.areaY(lines.length === 1 ? points : [], {
        x: 'date',
        y1: (point) => point.interval?.[0],
        y2: (point) => point.interval?.[1],
        fill: 'name',
        fillOpacity: 0.15,
      }),
      Plot.line(points, { ...at, stroke: 'name', strokeWidth: points.length > 150 ? 1 : 2 }),
      Plot.dot(
        points.filter(({ changes }) => changes.length > 0),
        { ...at, stroke: 'name', r: 9, pointerEvents: 'none' },
      ),
      Plot.dot(points, {
        ...at,
        fill: 'name',
        symbol: 'name',
        r: points.length > 150 ? 2.2 : 4,
        tip: true,
        title: ({ name, started, score, interval, scoredTests, changes }) =>
          `${name}\n${formatDate(started)}\n${formatScore(score)} (${formatInterval(interval)}) on ${formatCount(scoredTests, 'test')}${changes.map((change: string) => `\nChanged: ${change}`).join('')}`,
      }),
    ],
  };
}

export function TrendChart({ lines }: { lines: Lines }): ReactNode {
  const navigate = useNavigate();
  return (
    <Chart
      label="The chosen targets' scores over time. The table of targets has the latest figures."
      options={useCallback((width) => options(lines, width), [lines])}
      onClick={useCallback(({ run }: { run: string }) => navigate(`/${runPath(run)}`), [navigate])}
    />
  );
}

export function Sparkline({ scores }: { scores: number[] }): ReactNode {
  const points = scores.map((score, index) => `${(100 * index) / Math.max(1, scores.length - 1)},${20 - 18 * score}`);
  return (
    <svg className="sparkline" viewBox="0 0 100 22" aria-hidden="true">
      <polyline points={points.join(' ')} />
    </svg>
  );
}
