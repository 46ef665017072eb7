import type { LeaderboardRow } from '@evalfarm/results/views';
import { formatCost, formatInterval, formatScore } from '@evalfarm/shared/display';
import type { PlotOptions, ScaleOptions } from '@observablehq/plot';
import { type ReactNode, useCallback } from 'react';
import { formatCount, shortName } from '../format.ts';
import { CHART_BOX, Chart, type PlotLibrary } from './chart.tsx';
import { Section } from './layout.tsx';
import { LABEL_PLACES, placeLabels } from './place-labels.ts';
import { Table } from './table.tsx';

type Point = LeaderboardRow & { score: number; costPerTrialUsd: number };

function isPoint(row: LeaderboardRow): row is Point {
  return row.model !== null && row.score !== null && !row.partial && row.costPerTrialUsd !== null;
}

function options(Plot: PlotLibrary, points: Point[], width: number): PlotOptions {
  const costs = points.map((point) => point.costPerTrialUsd);
  const [min, max] = [Math.min(...costs), Math.max(...costs)];
  // Use a log scale when costs differ by orders of magnitude.
  const scale: ScaleOptions =
    min > 0 && max > 20 * min
      ? { type: 'log', domain: [min / 1.5, max * 1.5], tickFormat: '$~f' }
      : { type: 'linear', domain: [0, 1.1 * max], tickFormat: '$f' };
  const { height, marginTop, marginRight, marginBottom, marginLeft } = CHART_BOX;
  const x = Plot.scale({ x: { ...scale, range: [marginLeft, width - marginRight] } });
  const y = Plot.scale({ y: { domain: [0, 1], range: [height - marginBottom, marginTop] } });
  // The best targets come first, so they get their labels where there is no room for all.
  const places = placeLabels(
    points.map((point) => ({
      x: x.apply(point.costPerTrialUsd),
      y: y.apply(point.score),
      text: shortName(point.label),
    })),
    { left: marginLeft, right: width, top: marginTop / 2, bottom: height - marginBottom + 8 },
  );
  const at = { x: 'costPerTrialUsd', y: 'score' };
  const label = {
    ...at,
    text: (point: Point) => shortName(point.label),
    fill: 'currentColor',
    stroke: 'var(--surface)',
  };
  return {
    x: { ...scale, label: 'USD for each trial', grid: true, ticks: width / 120 },
    y: { domain: [0, 1], label: 'Score', grid: true, ticks: 5 },
    marks: [
      Plot.ruleX(points, {
        x: at.x,
        y1: (point) => point.interval?.[0],
        y2: (point) => point.interval?.[1],
        stroke: 'var(--good)',
        strokeOpacity: 0.35,
        strokeWidth: 3,
      }),
      ...LABEL_PLACES.map((place) =>
        Plot.text(
          points.filter((_, index) => places[index] === place),
          { ...label, ...place },
        ),
      ),
      Plot.dot(points, {
        ...at,
        r: 5,
        fill: 'var(--good)',
        tip: true,
        title: (point) =>
          `${point.label}\n${formatScore(point.score)} (${formatInterval(point.interval)}), ${formatCost(point.costPerTrialUsd)} a trial`,
      }),
    ],
  };
}

export function CostChart({ rows }: { rows: LeaderboardRow[] }): ReactNode {
  const draw = useCallback((Plot: PlotLibrary, width: number) => options(Plot, rows.filter(isPoint), width), [rows]);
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
      <Chart label="Each target's score against its cost" options={draw}>
        <Table
          label="Score against cost"
          rows={rows.filter(isPoint)}
          keyOf={({ name }) => name}
          columns={[
            { title: 'Target', className: 'name', cell: ({ label }) => shortName(label) },
            { title: 'Score', className: 'number', cell: ({ score }) => formatScore(score) },
            { title: '95% interval', className: 'number', cell: ({ interval }) => formatInterval(interval) },
            {
              title: 'Cost of a trial',
              className: 'number',
              cell: ({ costPerTrialUsd }) => formatCost(costPerTrialUsd),
            },
          ]}
        />
      </Chart>
    </Section>
  );
}
