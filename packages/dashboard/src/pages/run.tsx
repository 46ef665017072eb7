import type { RunView } from '@evalfarm/results/views';
import { formatLabels } from '@evalfarm/shared/display';
import { shortList } from '@evalfarm/shared/text';
import type { ReactNode } from 'react';
import { Link, NavLink, Outlet, useLocation, useOutletContext, useParams } from 'react-router';
import { RunStateBadge } from '../components/indicators.tsx';
import { Loaded, PageTitle } from '../components/layout.tsx';
import { formatCount, formatDate } from '../format.ts';
import { runPath, useFilters, useQuery } from '../urls.ts';
import { Revision, useView } from '../use-view.ts';

const TABS = {
  Overview: '',
  Tests: '/tests',
  Trials: '/trials',
  Failures: '/failures',
  Search: '/search',
  Audit: '/audit',
  Compare: '/compare',
};

/** Every other tab has `Filters`, and they keep their values from one of those tabs to the next. */
const UNFILTERED = ['', '/tests/checks', '/audit', '/compare'];

/** The current run, for the pages nested under `runs/:run`. */
export function useRun(): RunView {
  return useOutletContext();
}

export function describeSize({ tests, targets, repeats }: Pick<RunView, 'tests' | 'targets' | 'repeats'>): string {
  return [formatCount(tests, 'test'), formatCount(targets.length, 'target'), formatCount(repeats, 'repeat')].join(
    ' × ',
  );
}

export function Run(): ReactNode {
  const { run = '' } = useParams();
  return <RunLayout key={run} id={run} />;
}

function RunLayout({ id }: { id: string }): ReactNode {
  const place = useLocation().pathname.replace(/^\/runs\/[^/]*|\/$/g, '');
  const [tab] = Object.entries(TABS).find(([, rest]) => rest === place) ?? [];
  const [{ test }] = useQuery();
  const filters = useFilters();
  const tabUrl = (rest: string): string =>
    `/${runPath(id, rest, UNFILTERED.includes(place) || UNFILTERED.includes(rest) ? {} : filters)}`;
  return (
    <Loaded view={useView<RunView>(runPath(id), true)}>
      {(run) => (
        <Revision value={`${run.revision} ${run.state}`}>
          <PageTitle parts={[test, tab, run.name, `Run ${run.id}`]} />
          <h1>
            {run.name ?? shortList(run.suites)}, {formatDate(run.started)}{' '}
            <span role="status">
              <RunStateBadge run={run} />
            </span>
          </h1>
          <p className="hint">
            Run {run.id} · {describeSize(run)}
            {run.startedBy && ` · by ${run.startedBy}`}
            {formatLabels(run.labels).map((label) => ` · ${label}`)}
            {run.hasOverrides && ' · with overrides'}
            {run.isValidation && ' · a validation'}
            {run.importedFrom && ` · imported from ${run.importedFrom}`}
            {run.regradeOf && (
              <>
                {' '}
                · a regrade of <Link to={`/${runPath(run.regradeOf)}`}>{run.regradeOf}</Link>
              </>
            )}
            {run.regrades.map((regrade) => (
              <span key={regrade}>
                {' '}
                · regraded in <Link to={`/${runPath(regrade)}`}>{regrade}</Link>
              </span>
            ))}
          </p>
          <nav className="tabs" aria-label="Run">
            {Object.entries(TABS).map(([title, rest]) => (
              <NavLink key={title} to={tabUrl(rest)} end={rest === ''}>
                {title}
              </NavLink>
            ))}
          </nav>
          <Outlet context={run} />
        </Revision>
      )}
    </Loaded>
  );
}
