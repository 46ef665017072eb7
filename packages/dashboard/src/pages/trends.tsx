import type { Page, TestTrend, TrendView } from '@evalfarm/results/views';
import { formatInterval, formatScore } from '@evalfarm/shared/display';
import { describeMarks } from '@evalfarm/shared/override-display';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { Search } from '../components/filters.tsx';
import { Badge } from '../components/indicators.tsx';
import { Empty, Loaded, PageTitle, Section } from '../components/layout.tsx';
import { Pager, usePage } from '../components/pager.tsx';
import { Table } from '../components/table.tsx';
import { SERIES, Sparkline, TrendChart } from '../components/trend-chart.tsx';
import { formatCount, formatDate, shortName } from '../format.ts';
import { currentQuery, runPath, testPageUrl, useQuery, withQuery } from '../urls.ts';
import { useView } from '../use-view.ts';

const PAGE_SIZE = 15;
const MARKED_RUNS = 3;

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

/** Each line's latest points that have overrides, or ignore some. */
function OverrideNotes({ lines }: Pick<TrendView, 'lines'>): ReactNode {
  return lines.flatMap(({ name, points }) =>
    points
      .filter(describeMarks)
      .slice(-MARKED_RUNS)
      .map((point) => (
        <p key={`${name} ${point.run}`} className={point.overridesNotTaken ? 'alert' : 'hint'}>
          {shortName(name)}, in <Link to={`/${runPath(point.run)}`}>run {point.run}</Link>: {describeMarks(point)}.
        </p>
      )),
  );
}

function Scores({ targets, lines }: TrendView): ReactNode {
  const withGaps = targets.filter(
    ({ name, unscoredRuns }) => unscoredRuns > 0 && lines.some((line) => line.name === name),
  );
  const gaps = withGaps.map(({ name, runs, unscoredRuns }) => (
    <p key={name} className="alert">
      {shortName(name)} has no score in {formatCount(unscoredRuns)} of its {formatCount(runs + unscoredRuns, 'run')}.{' '}
      <Link to={withQuery('/', { target: name })}>See its runs</Link>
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
        A point is a run, and opens it. Runs may cover different tests. A ring marks a change of the agent or the tests.
        {lines.length === 1 && ' The band is the 95% interval.'}
      </p>
      <TrendChart lines={lines} />
      <OverrideNotes lines={lines} />
      {gaps}
      {lines.length === 1 && lines.map(({ name }) => <MovedTests key={name} target={name} />)}
    </>
  );
}

/** The ticked targets. `byDefault` applies until the address names some, or says that there are none. */
function tickedIn(query: URLSearchParams, byDefault: string[]): string[] {
  const named = [...new Set(query.getAll('target').filter(Boolean))];
  return named.length > 0 || query.has('ticks') ? named : byDefault;
}

function Targets({ targets, byDefault }: Pick<TrendView, 'targets'> & { byDefault: string[] }): ReactNode {
  const [{ search = '', page }, change] = useQuery();
  const ticked = tickedIn(useSearchParams()[0], byDefault);
  const shown = usePage(
    targets.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase())),
    PAGE_SIZE,
  );
  const toggle = (name: string): void => {
    const now = tickedIn(currentQuery(), byDefault);
    const target = now.includes(name) ? now.filter((one) => one !== name) : [...now, name];
    change({ page, target, ticks: target.length === 0 ? 'none' : null, tests: null, points: null });
  };
  const isFull = ticked.length >= SERIES.length;
  const advice = isFull
    ? `The chart has room for ${SERIES.length}, so untick one before you tick another.`
    : `Tick up to ${SERIES.length} to see them together.`;
  return (
    <Section title="Targets" hint={`A name shows that target alone. ${advice}`}>
      <search className="filters">
        <Search label="Target" />
      </search>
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
                  checked={ticked.includes(name)}
                  disabled={isFull && !ticked.includes(name)}
                  onChange={() => toggle(name)}
                />
                <Link to={withQuery('/trends', { target: name, search, page })}>{shortName(name)}</Link>{' '}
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
            className: 'number',
            cell: ({ latest }) => latest && <Link to={`/${runPath(latest.run)}`}>{formatDate(latest.started)}</Link>,
          },
          {
            title: 'Scored runs',
            className: 'number',
            cell: ({ runs, unscoredRuns }) =>
              formatCount(runs) + (unscoredRuns > 0 ? ` of ${formatCount(runs + unscoredRuns)}` : ''),
          },
        ]}
      />
      {shown.total === 0 && <Empty title="No target matches." />}
      <Pager list={shown} noun="target" />
    </Section>
  );
}

function TickedScores({ ticked }: { ticked: string[] }): ReactNode {
  const leftOut = ticked.slice(SERIES.length).map(shortName);
  return (
    <>
      {leftOut.length > 0 && <p className="alert">The chart has no room for {leftOut.join(', ')}.</p>}
      <Loaded view={useView<TrendView>(withQuery('trends', { target: ticked.slice(0, SERIES.length) }))}>
        {(view) => <Scores {...view} />}
      </Loaded>
    </>
  );
}

export function Trends(): ReactNode {
  const [query] = useSearchParams();
  const named = tickedIn(query, []);
  // The list has a view of its own, so it stays as it is while the chart loads.
  return (
    <>
      <PageTitle parts={[named.map(shortName).join(', '), 'Trends']} />
      <h1>Trends</h1>
      <Loaded view={useView<TrendView>('trends')}>
        {({ targets, lines }) =>
          targets.length === 0 ? (
            <Empty title="There are no runs yet.">Each run adds a point for each of its targets.</Empty>
          ) : (
            <>
              {named.length === 0 && query.has('ticks') ? (
                <Empty title="No target is ticked." />
              ) : (
                <TickedScores ticked={named} />
              )}
              <Targets targets={targets} byDefault={lines.map(({ name }) => name)} />
            </>
          )
        }
      </Loaded>
    </>
  );
}
