import type { TrialListItem, TrialView } from '@evalfarm/results/views';
import { escapeControls, formatCost, formatDuration, formatScore, targetName } from '@evalfarm/shared/display';
import { type AlignedCheck, alignChecks } from '@evalfarm/shared/finding-display';
import { isOverridden } from '@evalfarm/shared/override-display';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { QuerySelect } from '../components/filters.tsx';
import { Badge } from '../components/indicators.tsx';
import { DescriptionList, Empty, Loaded, PageTitle, Section } from '../components/layout.tsx';
import { Pager, usePage } from '../components/pager.tsx';
import { TextBlock } from '../components/text-block.tsx';
import { formatCount, shortName, trialNumber } from '../format.ts';
import { Conversation } from '../trial/conversation.tsx';
import { LiveTrial } from '../trial/live.tsx';
import { Workspace } from '../trial/workspace.tsx';
import { runPath, testPageUrl, trialPath, useQuery } from '../urls.ts';
import { useView } from '../use-view.ts';

type Pair = [TrialView, TrialView];

const CHECKS_PER_PAGE = 30;

/** Its number alone, unless the other trial is of another run. */
function nameOf({ trial }: TrialView, [a, b]: Pair): string {
  return a.run === b.run ? `#${trialNumber(trial)}` : trial;
}

function optionOf({ trial, target, outcome, score, mark }: TrialListItem): [string, string] {
  const words = [shortName(target), outcome, formatScore(score), mark].filter(Boolean);
  return [trial, `#${trialNumber(trial)} ${words.join(', ')}`];
}

/** A column for each trial. On a phone they are stacked, so each says whose it is. */
function Sides({ pair, children }: { pair: Pair; children(trial: TrialView, side: number): ReactNode }): ReactNode {
  return (
    <div className="sides">
      {[...pair.entries()].map(([side, trial]) => (
        <div key={side}>
          <p className="whose">
            {nameOf(trial, pair)} {shortName(targetName(trial))}
          </p>
          {children(trial, side)}
        </div>
      ))}
    </div>
  );
}

function Summary({ trial, name }: { trial: TrialView; name: string }): ReactNode {
  const { durationMs, error, flags } = trial;
  return (
    <article className="card">
      <h2>
        <Link to={`/${trialPath(trial.trial)}`}>{name}</Link> {shortName(targetName(trial))}{' '}
        <Badge>{trial.outcome}</Badge> {trial.overrides && <Badge>overridden</Badge>}{' '}
        {trial.setAside && <Badge>set aside</Badge>}
      </h2>
      <DescriptionList
        items={{
          Score: trial.score !== null && formatScore(trial.score),
          'Original score': trial.original ? formatScore(trial.original.score) : null,
          Ended: trial.ended,
          Time: durationMs !== null && formatDuration(durationMs),
          Turns: trial.turns && formatCount(trial.turns),
          Cost: trial.model && formatCost(trial.workCostUsd),
          Flags: [...new Set(flags.map(({ kind }) => escapeControls(kind)))].join(', '),
        }}
      />
      {error && <TextBlock title={`A ${error.kind} error`} text={error.message} />}
    </article>
  );
}

function CheckRow({ row: { name, sides, differs }, pair }: { row: AlignedCheck; pair: Pair }): ReactNode {
  return (
    <li>
      <strong>{escapeControls(name)}</strong> {differs && <Badge>differs</Badge>}
      <Sides pair={pair}>
        {(trial, side) => {
          const check = sides[side];
          if (!check) return <small>Not graded.</small>;
          return (
            <>
              <Badge>{check.score === 1 ? 'passed' : 'failed'}</Badge>{' '}
              {isOverridden(trial, name) && <Badge>overridden</Badge>}{' '}
              {check.score > 0 && check.score < 1 && <small>{formatScore(check.score)}</small>}
              <TextBlock title="Reason" text={check.reason} isCollapsed={check.score === 1} />
            </>
          );
        }}
      </Sides>
    </li>
  );
}

function Both({ pair }: { pair: Pair }): ReactNode {
  const [a, b] = pair;
  const checks = usePage(alignChecks(a.checks, b.checks), CHECKS_PER_PAGE, 'checks');
  return (
    <>
      {a.test !== b.test && <p className="alert">The second trial is of another test: {escapeControls(b.test)}.</p>}
      <div className="sides summaries">
        {[...pair.entries()].map(([side, trial]) => (
          <Summary key={side} trial={trial} name={nameOf(trial, pair)} />
        ))}
      </div>
      {checks.total > 0 && (
        <Section title="Checks">
          <ul className="checks">
            {checks.items.map((row) => (
              <CheckRow key={row.name} row={row} pair={pair} />
            ))}
          </ul>
          <Pager list={checks} noun="check" param="checks" />
        </Section>
      )}
      <Sides pair={pair}>{(trial) => <Conversation trial={trial} />}</Sides>
      {pair.some(({ hasWorkspace }) => hasWorkspace) && (
        <Sides pair={pair}>
          {({ trial, hasWorkspace, history }) =>
            hasWorkspace ? (
              <Workspace trial={trial} history={history} />
            ) : (
              <Empty title="This trial left no workspace." />
            )
          }
        </Sides>
      )}
    </>
  );
}

function WithTrial({ id, children }: { id: string; children(trial: TrialView): ReactNode }): ReactNode {
  const [{ page }] = useQuery();
  return <Loaded view={useView<TrialView>(trialPath(id, '', { page }))}>{children}</Loaded>;
}

function Beside({ first }: { first: TrialView }): ReactNode {
  const [{ other }] = useQuery();
  const { run, test, trial } = first;
  const siblings = useView<TrialListItem[]>(trialPath(trial, '/siblings'));
  const second = other ?? siblings.data?.[0]?.trial;
  return (
    <>
      <PageTitle parts={[test, 'Side by side', `Trial ${trial}`]} />
      <nav className="hint" aria-label="Above these trials">
        <Link to={`/${runPath(run)}`}>Run {run}</Link> › <Link to={testPageUrl(run, test)}>{test}</Link> › side by side
      </nav>
      <h1>{test}, side by side</h1>
      {siblings.data?.[0] && (
        <search className="filters">
          <QuerySelect
            label="Second trial"
            param="other"
            emptyLabel={optionOf(siblings.data[0])[1]}
            options={siblings.data.slice(1).map(optionOf)}
          />
        </search>
      )}
      {second ? (
        <LiveTrial key={second} id={second}>
          <WithTrial id={second}>{(loaded) => <Both pair={[first, loaded]} />}</WithTrial>
        </LiveTrial>
      ) : (
        <Loaded view={siblings}>{() => <Empty title="The run has no other trial of this test." />}</Loaded>
      )}
    </>
  );
}

export function TrialPair(): ReactNode {
  const { trial = '' } = useParams();
  return (
    <LiveTrial key={trial} id={trial}>
      <WithTrial id={trial}>{(first) => <Beside first={first} />}</WithTrial>
    </LiveTrial>
  );
}
