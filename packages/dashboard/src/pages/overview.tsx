import type { ChangeSinceLastRun, TestFaultGroup, Overview as View } from '@evalfarm/results/views';
import { escapeControls } from '@evalfarm/shared/display';
import { shortList } from '@evalfarm/shared/text';
import type { ReactNode } from 'react';
import { RunOverrides } from '../changes/run-overrides.tsx';
import { CostChart } from '../components/cost-chart.tsx';
import { Loaded, Section } from '../components/layout.tsx';
import { Leaderboard } from '../components/leaderboard.tsx';
import { NextStep } from '../components/next-step.tsx';
import { Progress, Totals, Workers } from '../components/progress.tsx';
import { Race } from '../components/race.tsx';
import { Table } from '../components/table.tsx';
import { TrialLink } from '../components/trial-table.tsx';
import { formatCount, shortName } from '../format.ts';
import { runPath } from '../urls.ts';
import { useView } from '../use-view.ts';
import { useRun } from './run.tsx';

const DOWNLOADS = { csv: 'CSV', jsonl: 'JSON Lines', html: 'a leaderboard to publish' };

function Errors({ errors, errorSteps }: Pick<View, 'errors' | 'errorSteps'>): ReactNode {
  const causeOf = ({ kind, test, message }: View['errors'][number]): string =>
    escapeControls(`${kind}${test === null ? '' : `, in the test ${test}`}: ${message}`);
  return (
    <Section title="Errors" hint="They are not the agent's fault, and have no score.">
      {errorSteps.map((step) => (
        <NextStep key={step.text} step={step} className="hint" />
      ))}
      <Table
        label="Errors"
        rows={errors}
        keyOf={({ trial }) => trial}
        columns={[
          { title: 'Target', className: 'name', cell: ({ target }) => shortName(target) },
          { title: 'Trials', className: 'number', cell: ({ count }) => formatCount(count) },
          { title: 'Cause', className: 'prose', cell: causeOf },
          { title: 'Example', cell: ({ trial }) => <TrialLink trial={trial} /> },
        ]}
      />
    </Section>
  );
}

function SuspectChecks({ run }: { run: string }): ReactNode {
  return useView<TestFaultGroup[]>(runPath(run, '/suspect-checks')).data?.map(({ title, hint, faults }) => (
    <Section key={title} title={title} hint={hint}>
      <Table
        label={title}
        rows={faults}
        keyOf={({ trial, check }) => `${trial} ${check}`}
        columns={[
          { title: 'Check', className: 'name', cell: ({ tests, check }) => `${shortList(tests)}: ${check}` },
          { title: 'Trials', className: 'number', cell: ({ trials }) => formatCount(trials) },
          { title: 'Error', className: 'prose', cell: ({ message }) => escapeControls(message) },
          { title: 'Example', cell: ({ trial }) => <TrialLink trial={trial} /> },
        ]}
      />
    </Section>
  ));
}

/**
 * Computing the changes since the last run reads earlier runs too, so they are fetched only after the leaderboard has
 * loaded.
 */
function LeaderboardWithChanges({ run, board }: { run: string } & Pick<View, 'board'>): ReactNode {
  return <Leaderboard board={board} run={run} changes={useView<ChangeSinceLastRun[]>(runPath(run, '/changes')).data} />;
}

export function Overview(): ReactNode {
  const run = useRun();
  return (
    <Loaded view={useView<View>(runPath(run.id, '/overview'), run.state === 'running')}>
      {(overview) => (
        <>
          <Totals run={run} overview={overview} />
          {overview.board.race && <Race race={overview.board.race} />}
          {run.state !== 'finished' && <Progress run={run} overview={overview} />}
          {overview.activity && <Workers workers={overview.activity.workers} />}
          <LeaderboardWithChanges run={run.id} board={overview.board} />
          {run.hasOverrides && <RunOverrides run={run.id} />}
          <CostChart rows={overview.board.rows} />
          {overview.errors.length > 0 && <Errors {...overview} />}
          {run.state !== 'running' && run.failed > 0 && <SuspectChecks run={run.id} />}
          <p className="hint downloads">
            Download:
            {Object.entries(DOWNLOADS).map(([format, label]) => (
              <a key={format} href={`api/${runPath(run.id, '/export', { format })}`} download={`${run.id}.${format}`}>
                {label}
              </a>
            ))}
          </p>
        </>
      )}
    </Loaded>
  );
}
