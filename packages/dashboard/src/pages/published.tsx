import type { PublishedView } from '@evalfarm/results/views';
import { withoutVersion } from '@evalfarm/shared/display';
import { shortList } from '@evalfarm/shared/text';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { CostChart } from '../components/cost-chart.tsx';
import { Heatmap } from '../components/heatmap.tsx';
import { describeCounts } from '../components/indicators.tsx';
import { DescriptionList, Loaded, PageTitle, Section } from '../components/layout.tsx';
import { Leaderboard } from '../components/leaderboard.tsx';
import { Pager, usePage } from '../components/pager.tsx';
import { TrialTable } from '../components/trial-table.tsx';
import { formatCount } from '../format.ts';
import { useQuery, withQuery } from '../urls.ts';
import { useView } from '../use-view.ts';
import { describeSize } from './run.tsx';

const PAGE_SIZE = 50;

const day = (iso: string): string => iso.slice(0, 10);

function ByTest({ grid: { targets, rows }, trials }: PublishedView): ReactNode {
  const page = usePage(rows.items, PAGE_SIZE);
  const heatmapRows = page.items.map(({ test, cells }) => ({
    name: test,
    cells,
    linkOf: trials ? (column: number) => withQuery('/trials', { test, target: targets[column] }) : undefined,
  }));
  return (
    <Section title="By test">
      <Heatmap label="Tests by targets" noun="Test" targets={targets} rows={heatmapRows} />
      <Pager list={page} noun="test" />
    </Section>
  );
}

function Method({ run, board, limits, isImported, testsDigest, version, exported }: PublishedView): ReactNode {
  const agents = new Set(
    board.rows.map(({ agent, agentVersion }) => (agentVersion ? `${withoutVersion(agent)} ${agentVersion}` : agent)),
  );
  const limitTexts = limits.map(({ text, tests }) =>
    limits.length > 1 ? `${text} (${formatCount(tests, 'test')})` : text,
  );
  return (
    <Section title="Method">
      <ul className="method">
        <li>
          {isImported
            ? 'These results were made elsewhere and imported. evalfarm only worked out the statistics.'
            : "In each trial an agent worked on one test in a container of its own. The trial's score is the weighted mean of the test's checks, and it passed if every check gave 1."}
        </li>
        <li>A target is an agent with a model. Its score is the mean of each test's mean over the repeats.</li>
        <li>The 95% interval is over tests: Student's t, with two added pseudo-tests at 0 and 1.</li>
        <li>
          Targets are ranked on the tests that all have a score on. A range of ranks shows those that a paired t test
          cannot tell apart, with no correction for the number of pairs.
        </li>
        <li>
          An error is a fault of the provider, the sandbox or a check. It has no score, and the table gives what
          counting it as 0 would make. An agent that runs out of time or crashes is graded on what it left.
        </li>
        {board.k !== null && (
          <li>
            pass@{board.k} is the chance that at least one of {board.k} repeats passes, and pass^{board.k} that all do.
          </li>
        )}
      </ul>
      <DescriptionList
        items={{
          Run: run.id,
          Started: `${day(run.started)} (UTC)`,
          Trials: describeCounts(run),
          Agents: [...agents].join(', '),
          'Digest of the tests': testsDigest,
          Limits: limitTexts.length > 0 && shortList(limitTexts, 5),
          Exported: `${day(exported)}, by evalfarm ${version}`,
        }}
      />
    </Section>
  );
}

export function Published(): ReactNode {
  return (
    <Loaded view={useView<PublishedView>('published')}>
      {(view) => (
        <>
          <h1>
            {shortList(view.run.suites)}, {day(view.run.started)}
          </h1>
          <p className="hint">{describeSize(view.run)}</p>
          {view.run.state !== 'finished' && (
            <p className="alert">The run was not finished: {describeCounts(view.run)}.</p>
          )}
          <Leaderboard board={view.board} />
          <CostChart rows={view.board.rows} />
          <ByTest {...view} />
          <Method {...view} />
        </>
      )}
    </Loaded>
  );
}

export function PublishedTrials(): ReactNode {
  const [{ test, target }] = useQuery();
  const all = useView<PublishedView>('published').data?.trials ?? [];
  const trials = usePage(
    all.filter((trial) => trial.test === (test ?? trial.test) && trial.target === (target ?? trial.target)),
    PAGE_SIZE,
  );
  return (
    <section>
      <nav className="hint" aria-label="Above these trials">
        <Link to="/">Leaderboard</Link> › {test}
      </nav>
      <PageTitle parts={[test, 'Trials']} />
      <h1>Trials</h1>
      <TrialTable trials={trials} />
    </section>
  );
}
