import type { Page, TestTrend, TrendView } from '@evalfarm/results/views';
import { formatInterval, formatScore } from '@evalfarm/shared/display';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { Search } from '../components/filters.tsx';
import { Badge } from '../components/indicators.tsx';
import { Empty, Loaded, Section } from '../components/layout.tsx';
import { Pager, usePage } from '../components/pager.tsx';
import { Table } from '../components/table.tsx';
import { SERIES, Sparkline, TrendChart } from '../components/trend-chart.tsx';
import { formatCount, formatDate, shortName } from '../format.ts';
import { runPath, testPageUrl, useQuery, withQuery } from '../urls.ts';
import { useView } from '../use-view.ts';

const PAGE_SIZE = 15;

function MovedTests({ target }: { target: string }): ReactNode {
  const [query] = useQuery();
  return (
    <Section title={`Tests that moved: ${shortName(target)}`}>
      <Loaded view={useView<Page<TestTrend>>(withQuery('trends/tests', { target, page: query.tests }))}>
        {(tests) =>
          tests.total === 0 ? (
            <p className="hint">Each test has had one score in all of its last runs.</p>
          ) : (
            <>
              <Table
                label={`Tests that moved: ${target}`}
                rows={tests.items}
                keyOf={({ test }) => test}
                columns={[
                  { title: 'Verdict', cell: ({ verdict }) => <Badge>{verdict}</Badge> },
                  {
                    title: 'Test',
                    className: 'name',
                    cell: ({ test, since, latest }) => (
                      <Link to={testPageUrl(since ?? latest, test, target)}>{test}</Link>
                    ),
                  },
                  {
                    title: 'Score',
                    className: 'prose',
                    cell: ({ since, before, after }) =>
                      since
                        ? `from ${formatScore(before)} to ${formatScore(after)}, since run ${since}`
                        : `${formatScore(after)} on average`,
                  },
                  tests.items.some(({ changes }) => changes.length > 0) && {
                    title: 'Changed too',
                    className: 'prose',
                    cell: ({ changes }) => changes.join('; '),
                  },
                ]}
              />
              <Pager list={tests} noun="test" param="tests" />
            </>
          )
        }
      </Loaded>
    </Section>
  );
}

/** This reads every test of the target's last runs, so the table does not wait for it. */
function RegressionMark({ target }: { target: string }): ReactNode {
  // The regressed tests come first.
  const [worst] = useView<Page<TestTrend>>(withQuery('trends/tests', { target })).data?.items ?? [];
  return worst?.verdict === 'regressed' && <Badge kind="regressed">a test regressed</Badge>;
}

function Scores({ targets, lines }: TrendView): ReactNode {
  const withGaps = targets.filter(
    ({ name, unscoredRuns }) => unscoredRuns > 0 && lines.some((line) => line.name === name),
  );
  const gaps = withGaps.map(({ name, runs, unscoredRuns }) => (
    <p key={name} className="alert">
      {shortName(name)} has no score in {formatCount(unscoredRuns)} of its {formatCount(runs + unscoredRuns, 'run')}.{' '}
      <Link to={withQuery('/', { search: name })}>See its runs</Link>
    </p>
  ));
  if (lines.every(({ points }) => points.length === 0))
    return (
      <>
        <Empty title="There is no score to draw." />
        {gaps}
      </>
    );
  return (
    <>
      <p className="hint">
        A point is a run, and opens it. So does{' '}
        <Link to={withQuery('/', { search: lines[0]?.name })}>the list of runs</Link>. Runs may cover different tests. A
        ring marks a change of the agent or the tests.
        {lines.length === 1 && ' The band is the 95% interval.'}
      </p>
      <TrendChart lines={lines} />
      {gaps}
      {lines.length === 1 && lines.map(({ name }) => <MovedTests key={name} target={name} />)}
    </>
  );
}

function Targets({ targets, chosen }: Pick<TrendView, 'targets'> & { chosen: string[] }): ReactNode {
  const [{ search = '', page }, change] = useQuery();
  const shown = usePage(
    targets.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase())),
    PAGE_SIZE,
  );
  const toggle = (name: string): void =>
    change({
      page,
      target: chosen.includes(name) ? chosen.filter((one) => one !== name) : [...chosen, name].slice(-SERIES.length),
    });
  return (
    <Section title="Targets" hint={`A name shows that target alone. Tick up to ${SERIES.length} to see them together.`}>
      {targets.length > PAGE_SIZE && (
        <search className="filters">
          <Search label="Target" />
        </search>
      )}
      <Table
        label="Targets"
        rows={shown.items}
        keyOf={({ name }) => name}
        columns={[
          {
            title: 'Target',
            className: 'name',
            cell: ({ name, scripted, runs }) => (
              <>
                <input
                  type="checkbox"
                  aria-label={`Show ${name}`}
                  checked={chosen.includes(name)}
                  onChange={() => toggle(name)}
                />
                <Link to={withQuery('/trends', { target: name })}>{shortName(name)}</Link>{' '}
                {scripted && <Badge>scripted</Badge>} {runs > 1 && <RegressionMark target={name} />}
              </>
            ),
          },
          { title: 'Last runs', cell: ({ recent }) => <Sparkline scores={recent} /> },
          {
            title: 'Latest score',
            className: 'number',
            cell: ({ latest }) =>
              latest && (
                <>
                  <strong>{formatScore(latest.score)}</strong>{' '}
                  <small>
                    {formatInterval(latest.interval)}, on {formatCount(latest.scoredTests, 'test')}
                  </small>
                </>
              ),
          },
          {
            title: 'Latest run',
            className: 'number minor',
            cell: ({ latest }) => latest && <Link to={`/${runPath(latest.run)}`}>{formatDate(latest.started)}</Link>,
          },
          {
            title: 'Scored runs',
            className: 'number minor',
            cell: ({ runs, unscoredRuns }) =>
              formatCount(runs) + (unscoredRuns > 0 ? ` of ${formatCount(runs + unscoredRuns)}` : ''),
          },
        ]}
      />
      <Pager list={shown} noun="target" />
    </Section>
  );
}

export function Trends(): ReactNode {
  const target = useSearchParams()[0].getAll('target').slice(0, SERIES.length);
  return (
    <>
      <title>Trends · evalfarm</title>
      <h1>Trends</h1>
      <Loaded view={useView<TrendView>(withQuery('trends', { target }))}>
        {({ targets, lines }) =>
          targets.length === 0 ? (
            <Empty title="There are no runs yet.">Each run adds a point for each of its targets.</Empty>
          ) : (
            <>
              <Scores targets={targets} lines={lines} />
              <Targets targets={targets} chosen={lines.map(({ name }) => name)} />
            </>
          )
        }
      </Loaded>
    </>
  );
}
