import type { TrendView } from '@evalfarm/results/views';
import { formatInterval, formatScore } from '@evalfarm/shared/display';
import type { PlotOptions } from '@observablehq/plot';
import { type ReactNode, useCallback } from 'react';
import { Link, useNavigate } from 'react-router';
import { formatCount, formatDate, shortName } from '../format.ts';
import { runPath } from '../urls.ts';
import { Chart, type PlotLibrary } from './chart.tsx';
import { Pager, usePage } from './pager.tsx';
import { Table } from './table.tsx';

type Lines = TrendView['lines'];

/** A shape and a colour for each line. The colours are Okabe and Ito's. */
export const SERIES = ['circle', 'square', 'triangle', 'diamond', 'cross', 'star'] as const;

const HALF_DAY_MS = 12 * 60 * 60 * 1000;
const PAGE_SIZE = 15;

function pointsOf(lines: Lines): (Lines[number]['points'][number] & { name: string; date: Date })[] {
  return lines.flatMap(({ name, points }) =>
    points.map((point) => ({ ...point, name: shortName(name), date: new Date(point.started) })),
  );
}

/** An axis of one instant would be labelled with a raw timestamp, so a single run is put in the middle of a day. */
function timeDomain(dates: Date[]): Date[] | undefined {
  const [only, second] = new Set(dates.map(Number));
  return only !== undefined && second === undefined
    ? [new Date(only - HALF_DAY_MS), new Date(only + HALF_DAY_MS)]
    : undefined;
}

function options(Plot: PlotLibrary, lines: Lines, width: number): PlotOptions {
  const points = pointsOf(lines);
  const domain = lines.map(({ name }) => shortName(name));
  const at = { x: 'date', y: 'score' };
  return {
    x: { type: 'time', domain: timeDomain(points.map(({ date }) => date)), inset: 12, ticks: width / 110 },
    y: { domain: [0, 1], label: 'Score', grid: true, ticks: 5, inset: 6 },
    color: { domain, range: SERIES.map((_, index) => `var(--series-${index + 1})`) },
    symbol: { domain, range: [...SERIES], legend: true },
    marks: [
      // Several bands would hide each other, and the lines.
      Plot.areaY(lines.length === 1 ? points : [], {
        x: 'date',
        y1: (point) => point.interval?.[0],
        y2: (point) => point.interval?.[1],
        z: 'name',
        fill: 'name',
        fillOpacity: 0.15,
      }),
      Plot.line(points, { ...at, z: 'name', stroke: 'name', strokeWidth: points.length > 150 ? 1 : 2 }),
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

function PointTable({ lines }: { lines: Lines }): ReactNode {
  const newestFirst = pointsOf(lines).sort((a, b) => Number(b.date) - Number(a.date));
  const page = usePage(newestFirst, PAGE_SIZE, 'points');
  return (
    <section>
      <Table
        label="Scores by run"
        rows={page.items}
        keyOf={({ run, name }) => `${run} ${name}`}
        columns={[
          {
            title: 'Run',
            className: 'name',
            cell: ({ run, started }) => <Link to={`/${runPath(run)}`}>{formatDate(started)}</Link>,
          },
          { title: 'Target', className: 'name', cell: ({ name }) => name },
          { title: 'Score', className: 'number', cell: ({ score }) => formatScore(score) },
          { title: '95% interval', className: 'number', cell: ({ interval }) => formatInterval(interval) },
          { title: 'Tests', className: 'number', cell: ({ scoredTests }) => formatCount(scoredTests) },
          page.items.some(({ changes }) => changes.length > 0) && {
            title: 'Changed',
            className: 'prose',
            cell: ({ changes }) => changes.join('; '),
          },
        ]}
      />
      <Pager list={page} noun="point" param="points" />
    </section>
  );
}

export function TrendChart({ lines }: { lines: Lines }): ReactNode {
  const navigate = useNavigate();
  return (
    <Chart
      label="The chosen targets' scores over time"
      options={useCallback((Plot, width) => options(Plot, lines, width), [lines])}
      onClick={useCallback(({ run }: { run: string }) => navigate(`/${runPath(run)}`), [navigate])}
    >
      <PointTable lines={lines} />
    </Chart>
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
