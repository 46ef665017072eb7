import type { Page, RunListItem } from '@evalfarm/results/views';
import { formatCost, formatLabels } from '@evalfarm/shared/display';
import { shortList } from '@evalfarm/shared/text';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'react-router';
import { LinkedFilter, Search } from '../components/filters.tsx';
import { Badge, OutcomeBar, RunStateBadge } from '../components/indicators.tsx';
import { Empty, Loaded, PageTitle } from '../components/layout.tsx';
import { Pager } from '../components/pager.tsx';
import { Table } from '../components/table.tsx';
import { formatCount, formatDate, shortName, TIME_ZONE } from '../format.ts';
import { runPath, useQuery, withQuery } from '../urls.ts';
import { useView } from '../use-view.ts';

function State({ run }: { run: RunListItem }): ReactNode {
  const { state, errors, isValidation, importedFrom, regradeOf } = run;
  const kind = isValidation ? 'validation' : importedFrom ? 'imported' : regradeOf && 'regraded';
  const isPlainlyFinished = state === 'finished' && errors === 0;
  return (
    <>
      {kind && <Badge>{kind}</Badge>} {!(kind && isPlainlyFinished) && <RunStateBadge run={run} />}
    </>
  );
}

function RunTable({ runs }: { runs: RunListItem[] }): ReactNode {
  return (
    <Table
      label="Runs"
      rows={runs}
      keyOf={({ id }) => id}
      columns={[
        {
          title: 'Run',
          className: 'name stacked',
          cell: ({ id, name, started, startedBy }) => (
            <>
              <Link to={`/${runPath(id)}`}>{name ? `${name}, ${formatDate(started)}` : formatDate(started)}</Link>
              <small>{id}</small>
              {startedBy && <small>by {startedBy}</small>}
            </>
          ),
        },
        { title: 'State', cell: (run) => <State run={run} /> },
        runs.some(({ labels }) => Object.keys(labels).length > 0) && {
          title: 'Labels',
          className: 'prose',
          cell: ({ labels }) =>
            formatLabels(labels).map((label) => (
              <Fragment key={label}>
                <Link className="badge" to={withQuery('/', { label })}>
                  {label}
                </Link>{' '}
              </Fragment>
            )),
        },
        {
          title: 'Suites',
          className: 'stacked',
          cell: ({ suites, tests }) => (
            <>
              {shortList(suites)}
              <small>{formatCount(tests, 'test')}</small>
            </>
          ),
        },
        { title: 'Targets', className: 'prose', cell: ({ targets }) => shortList(targets.map(shortName), 2) },
        { title: 'Trials', cell: (run) => <OutcomeBar counts={run} /> },
        runs.some(({ knownCostUsd, workCostUsd }) => knownCostUsd || workCostUsd) && {
          title: 'Cost',
          className: 'number stacked',
          cell: ({ costUsd, knownCostUsd, workCostUsd }) => (
            <>
              {formatCost(costUsd, knownCostUsd)}
              {workCostUsd !== costUsd && <small>{formatCost(workCostUsd)} in the original</small>}
            </>
          ),
        },
      ]}
    />
  );
}

export function Runs(): ReactNode {
  const [query] = useQuery();
  return (
    <section>
      <PageTitle parts={['Runs']} />
      <h1>Runs</h1>
      <search className="filters">
        <Search label="Id, name, date, label, suite or target" />
        <LinkedFilter label="Only the target" param="target" />
        <LinkedFilter label="Only the label" param="label" />
      </search>
      <Loaded view={useView<Page<RunListItem>>(withQuery('runs', { ...query, timeZone: TIME_ZONE }), true)}>
        {(runs) =>
          runs.total > 0 ? (
            <>
              <RunTable runs={runs.items} />
              <Pager list={runs} noun="run" />
            </>
          ) : query.search || query.target || query.label ? (
            <Empty title="No run matches." />
          ) : (
            <Empty title="There are no runs yet.">
              Try <code>evalfarm run basic -a reference -a nop</code>, which needs no key. It will show here as it goes.
            </Empty>
          )
        }
      </Loaded>
    </section>
  );
}
