import type { Page, TrialListItem } from '@evalfarm/results/views';
import { formatDuration, formatScore } from '@evalfarm/shared/display';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { shortName, trialNumber } from '../format.ts';
import { trialPath } from '../urls.ts';
import { Badge } from './indicators.tsx';
import { Empty } from './layout.tsx';
import { Pager } from './pager.tsx';
import { Table } from './table.tsx';

/** A trial by its number, as its run is known from the page. */
export function TrialLink({ trial }: { trial: string }): ReactNode {
  return <Link to={`/${trialPath(trial)}`}>#{trialNumber(trial)}</Link>;
}

export function TrialTable({ trials, isOneTest }: { trials: Page<TrialListItem>; isOneTest?: boolean }): ReactNode {
  if (trials.total === 0) return <Empty title="No trial matches.">Loosen a filter to see more.</Empty>;
  return (
    <>
      <Table
        label="Trials"
        rows={trials.items}
        keyOf={({ trial }) => trial}
        columns={[
          { title: 'Trial', cell: ({ trial }) => <TrialLink trial={trial} /> },
          !isOneTest && { title: 'Test', className: 'name', cell: ({ test }) => test },
          { title: 'Target', className: 'name', cell: ({ target }) => shortName(target) },
          {
            title: 'Outcome',
            cell: ({ outcome, mark }) => (
              <>
                <Badge>{outcome}</Badge>
                {mark && (
                  <>
                    {' '}
                    <Badge>{mark}</Badge>
                  </>
                )}
              </>
            ),
          },
          { title: 'Score', className: 'number', cell: ({ score }) => formatScore(score) },
          {
            title: 'Time',
            className: 'number',
            cell: ({ durationMs }) => (durationMs === null ? '-' : formatDuration(durationMs)),
          },
          trials.items.some(({ trouble }) => trouble) && {
            title: 'What went wrong',
            className: 'prose',
            cell: ({ trouble }) => trouble,
          },
        ]}
      />
      <Pager list={trials} noun="trial" />
    </>
  );
}
