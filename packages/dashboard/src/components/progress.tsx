import type { Overview, RunView } from '@evalfarm/results/views';
import {
  formatCost,
  formatEta,
  formatSpend,
  formatWait,
  formatWorkerProblem,
  totalCost,
} from '@evalfarm/shared/display';
import type { ReactNode } from 'react';
import { formatCount, shortName } from '../format.ts';
import { Badge, OutcomeBar } from './indicators.tsx';
import { DescriptionList, Section } from './layout.tsx';
import { NextStep } from './next-step.tsx';
import { Table } from './table.tsx';

type Activity = NonNullable<Overview['activity']>;

export function Totals({
  run,
  overview: { activity, budgetUsd, board },
}: {
  run: RunView;
  overview: Overview;
}): ReactNode {
  const { total, passed, failed, errors, unneeded, costUsd, workCostUsd, judgeCostUsd } = run;
  const hasSpend = board.rows.some(({ model }) => model) && (costUsd !== null || !run.importedFrom);
  const spend = (
    <>
      {formatSpend(run)}
      {budgetUsd !== null && (
        <>
          {' '}
          of {formatCost(budgetUsd)} <progress aria-label="Budget spent" value={totalCost(run) ?? 0} max={budgetUsd} />
        </>
      )}
    </>
  );
  return (
    <div className="totals">
      <DescriptionList
        items={{
          Done: `${formatCount(passed + failed + errors)} of ${formatCount(total - unneeded)}`,
          'Not needed': unneeded > 0 && formatCount(unneeded),
          Passed: formatCount(passed),
          Failed: formatCount(failed),
          Errors: formatCount(errors),
          Running: activity && formatCount(activity.running),
          'Trials a minute': activity?.trialsPerMinute.toFixed(1),
          ETA: activity && formatEta(activity.etaMs),
          Spend: (hasSpend || judgeCostUsd !== 0) && spend,
          'Of that, the judge': judgeCostUsd !== 0 && formatCost(judgeCostUsd),
          'Paid by the original run': hasSpend && workCostUsd !== costUsd && formatCost(workCostUsd),
        }}
      />
    </div>
  );
}

export function Progress({
  run,
  overview: { activity, board, finishStep },
}: {
  run: RunView;
  overview: Overview;
}): ReactNode {
  return (
    <Section title="Progress">
      {finishStep && <NextStep step={finishStep} className="alert" />}
      {activity?.waits.map(formatWait).map((wait) => (
        <p key={wait} className="alert">
          {wait}
        </p>
      ))}
      <Table
        label="Progress"
        // In the run's order, not by rank, so that rows stay in place as scores come in.
        rows={run.targets.flatMap((name) => board.rows.find((row) => row.name === name) ?? [])}
        keyOf={({ name }) => name}
        columns={[
          { title: 'Target', className: 'name', cell: ({ label }) => shortName(label) },
          {
            title: 'Done',
            className: 'number',
            cell: ({ passed, failed, errors, total, unneeded }) =>
              `${formatCount(passed + failed + errors)}/${formatCount(total - unneeded)}`,
          },
          { title: 'Trials', className: 'wide', cell: (row) => <OutcomeBar counts={row} /> },
        ]}
      />
    </Section>
  );
}

export function Workers({ workers }: Pick<Activity, 'workers'>): ReactNode {
  return (
    <Section title="Workers" hint={workers.length === 0 && 'None has joined yet.'}>
      {workers.length > 0 && (
        <Table
          label="Workers"
          rows={workers}
          keyOf={({ id }) => id}
          columns={[
            { title: 'Worker', className: 'name', cell: ({ id }) => id },
            { title: 'State', cell: ({ state }) => <Badge>{state}</Badge> },
            { title: 'Running', className: 'number', cell: ({ running }) => running },
            { title: 'Slots', className: 'number', cell: ({ slots }) => slots },
            workers.some(formatWorkerProblem) && {
              title: 'Trouble',
              className: 'prose',
              cell: (worker) => formatWorkerProblem(worker),
            },
          ]}
        />
      )}
    </Section>
  );
}
