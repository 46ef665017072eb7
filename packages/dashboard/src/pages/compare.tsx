import type { ComparisonView, Page, PairView, RunListItem, RunView } from '@evalfarm/results/views';
import { formatDifference, formatScore } from '@evalfarm/shared/display';
import { shortList } from '@evalfarm/shared/text';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { QuerySelect, Search, selectOptions } from '../components/filters.tsx';
import { Difference, IntervalBar } from '../components/indicators.tsx';
import { Empty, Loaded, Section } from '../components/layout.tsx';
import { Pager } from '../components/pager.tsx';
import { Table } from '../components/table.tsx';
import { TrialLink } from '../components/trial-table.tsx';
import { formatCount, formatDate, shortName, TIME_ZONE } from '../format.ts';
import { comparePageUrl, runPath, testPageUrl, useQuery, withQuery } from '../urls.ts';
import { useView } from '../use-view.ts';
import { useRun } from './run.tsx';

type Detail = NonNullable<ComparisonView['detail']>;

function verdictOf({ p, better, sharedTrials }: PairView): string {
  if (p === null) return sharedTrials ? 'The same trials, reused' : 'No test has a score on both sides';
  const reused = sharedTrials ? `; ${formatCount(sharedTrials)} reused, not counted twice` : '';
  return `${better ? `${better.toUpperCase()} is better` : 'Could be chance'} (p = ${p.toPrecision(2)}${reused})`;
}

function Pairs({ pairs }: { pairs: PairView[] }): ReactNode {
  const pairName = ({ a, b }: PairView): string => [...new Set([a.target, b.target])].map(shortName).join(' → ');
  return (
    <Table
      label="Pairs"
      rows={pairs}
      keyOf={pairName}
      columns={[
        {
          title: 'Target',
          className: 'name',
          cell: (pair) => (pairs.length > 1 ? <Link to={comparePageUrl(pair)}>{pairName(pair)}</Link> : pairName(pair)),
        },
        { title: 'A', className: 'number', cell: ({ a }) => formatScore(a.score) },
        { title: 'B', className: 'number', cell: ({ b }) => formatScore(b.score) },
        { title: 'B less A', className: 'number', cell: (pair) => <Difference pair={pair} /> },
        {
          title: '95% interval',
          cell: ({ difference, interval }) => (
            <div className="beside">
              <IntervalBar value={difference} interval={interval} isDifference />
              <small>{interval?.map(formatDifference).join(' to ')}</small>
            </div>
          ),
        },
        { title: 'Tests', className: 'number', cell: ({ tests }) => formatCount(tests) },
        { title: 'Verdict', className: 'name', cell: verdictOf },
        pairs.some(({ changes }) => changes.length > 0) && {
          title: 'Not the same on both sides',
          className: 'prose',
          cell: ({ changes }) => changes.join('; '),
        },
      ]}
    />
  );
}

function CheckFlips({ flips }: Pick<Detail, 'flips'>): ReactNode {
  return (
    <Section title="Checks that pass at another rate">
      <Table
        label="Checks that pass at another rate"
        rows={flips.items}
        keyOf={({ test, check }) => JSON.stringify([test, check])}
        columns={[
          {
            title: 'Test',
            className: 'name',
            cell: ({ test, runs }) => <Link to={testPageUrl(runs.b, test)}>{test}</Link>,
          },
          { title: 'Check', className: 'prose', cell: ({ check }) => check },
          ...(['a', 'b'] as const).map((side) => ({
            title: `Passed in ${side.toUpperCase()}`,
            className: 'name',
            cell: ({ [side]: { passed, scored, failedIn } }: Detail['flips']['items'][number]) => (
              <>
                {passed}/{scored}{' '}
                {failedIn && (
                  <small>
                    failed in <TrialLink trial={failedIn} />
                  </small>
                )}
              </>
            ),
          })),
        ]}
      />
      <Pager list={flips} noun="check" />
    </Section>
  );
}

function ScoreChanges({ pair, moved }: { pair: PairView } & Pick<Detail, 'moved'>): ReactNode {
  if (moved.total === 0) return pair.tests > 0 && <Empty title="Every test has the same score on both sides." />;
  return (
    <Section title="Tests that score differently">
      <Table
        label="Tests that score differently"
        rows={moved.items}
        keyOf={({ test }) => test}
        columns={[
          { title: 'Test', className: 'name', cell: ({ test }) => test },
          ...(['a', 'b'] as const).map((side) => ({
            title: side.toUpperCase(),
            className: 'number',
            cell: (row: Detail['moved']['items'][number]) => (
              <Link to={testPageUrl(row.runs[side], row.test, pair[side].target)}>{formatScore(row[side])}</Link>
            ),
          })),
        ]}
      />
      <Pager list={moved} noun="test" param="tests" />
    </Section>
  );
}

function Caveats({ changed, leftOut }: Detail): ReactNode {
  const rest = ({ items, total }: Page<unknown>): string =>
    total > items.length ? ` and ${total - items.length} more` : '';
  return (
    <>
      {changed.total > 0 && (
        <details className="alert">
          <summary>Not the same on both sides: {formatCount(changed.total, 'test')}</summary>
          <ul>
            {changed.items.map(({ test, changes }) => (
              <li key={test}>
                {test}: {changes.join('; ')}
              </li>
            ))}
          </ul>
          {rest(changed)}
        </details>
      )}
      {leftOut.total > 0 && (
        <p className="hint">
          Left out, with no score on a side: {leftOut.items.join(', ')}
          {rest(leftOut)}.
        </p>
      )}
    </>
  );
}

function Result({ path }: { path: string }): ReactNode {
  return (
    <Loaded view={useView<ComparisonView>(path)}>
      {({ pairs, pairs: [pair], unpaired, withOverrides, detail }) =>
        pair ? (
          <>
            <Pairs pairs={pairs} />
            {unpaired.length > 0 && <p className="hint">On one side only: {shortList(unpaired.map(shortName), 10)}.</p>}
            {withOverrides.map((run) => (
              <p key={run} className="alert">
                These scores include what is overridden or set aside in run <Link to={`/${runPath(run)}`}>{run}</Link>.
              </p>
            ))}
            {detail && <Caveats {...detail} />}
            {detail && detail.flips.total > 0 && <CheckFlips flips={detail.flips} />}
            {detail && <ScoreChanges pair={pair} moved={detail.moved} />}
          </>
        ) : (
          <Empty title="The two sides share no target.">Choose one on each.</Empty>
        )
      }
    </Loaded>
  );
}

function describeRun({ id, name, started, suites, regradeOf }: RunListItem): string {
  return [formatDate(started), regradeOf && 'regrade', name ?? shortList(suites, 2), id].filter(Boolean).join(' · ');
}

export function Compare(): ReactNode {
  const run = useRun();
  const [{ a = run.id, targetA, targetB, page, tests, search }] = useQuery();
  const { data: runs } = useView<Page<RunListItem>>(withQuery('runs', { search, timeZone: TIME_ZONE }));
  const { data: runA } = useView<RunView>(runPath(a));
  const others = (runs?.items ?? []).filter(({ id, isValidation }) => id !== run.id && !isValidation);
  const isChosen = a !== run.id || (targetA && targetB);
  return (
    <section>
      <div className="filters">
        <Search label="Find a run, by date, id, name, suite or target" />
        <QuerySelect
          label="A: run"
          param="a"
          emptyLabel="This run"
          clears={['targetA']}
          options={others.map((other) => [other.id, describeRun(other)])}
        />
        <QuerySelect
          label="A: target"
          param="targetA"
          emptyLabel={a === run.id ? 'Choose' : 'Each with its like'}
          options={selectOptions(runA?.targets ?? [])}
        />
        <QuerySelect
          label="B: target of this run"
          param="targetB"
          emptyLabel={a === run.id ? 'Choose' : 'Each with its like'}
          options={selectOptions(run.targets)}
        />
      </div>
      {runs && runs.pages > 1 && (
        <p className="hint">
          The list has the newest {runs.items.length} of {formatCount(runs.total, 'run')}. Search for an older one.
        </p>
      )}
      {search && runs && others.length === 0 && <p className="hint">No other run matches.</p>}
      {isChosen ? (
        <Result path={withQuery('compare', { a, b: run.id, targetA, targetB, page, tests })} />
      ) : (
        <Empty title="Choose another run, or two targets of this one.">
          They are compared test by test, on the tests that both have a score on.
        </Empty>
      )}
    </section>
  );
}
