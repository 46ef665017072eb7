import type { TrialView } from '@evalfarm/results/views';
import {
  escapeControls,
  formatCost,
  formatLimits,
  formatScore,
  formatUsage,
  targetName,
} from '@evalfarm/shared/display';
import { formatTrialTime } from '@evalfarm/shared/trial-display';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { SetAsideNotice } from '../changes/set-aside.tsx';
import { TrialActions } from '../changes/trial-actions.tsx';
import { TrialOverrides } from '../changes/trial-overrides.tsx';
import { Badge } from '../components/indicators.tsx';
import { DescriptionList, Loaded, PageTitle, Section } from '../components/layout.tsx';
import { Table } from '../components/table.tsx';
import { TextBlock } from '../components/text-block.tsx';
import { formatCount, formatDate, shortName, trialNumber } from '../format.ts';
import { CheckLogs } from '../trial/check-logs.tsx';
import { Checks } from '../trial/checks.tsx';
import { Conversation } from '../trial/conversation.tsx';
import { Flags } from '../trial/flags.tsx';
import { FoundText } from '../trial/found-text.tsx';
import { LiveTrial } from '../trial/live.tsx';
import { Workspace } from '../trial/workspace.tsx';
import { runPath, testPageUrl, trialPath, useQuery } from '../urls.ts';
import { IS_PUBLISHED, useView } from '../use-view.ts';

function linkTo(trial: string): ReactNode {
  return (
    <div key={trial}>
      <Link to={`/${trialPath(trial)}`}>{trial}</Link>
    </div>
  );
}

function Heading({ trial }: { trial: TrialView }): ReactNode {
  const { run, test, usage, durationMs, waitedMs, limits, error } = trial;
  return (
    <>
      <PageTitle parts={[`Trial ${trial.trial}`]} />
      <nav className="hint" aria-label="Above this trial">
        <Link to={IS_PUBLISHED ? '/' : `/${runPath(run)}`}>Run {run}</Link> ›{' '}
        {IS_PUBLISHED ? test : <Link to={testPageUrl(run, test)}>{test}</Link>} › trial {trialNumber(trial.trial)},
        repeat {trial.repeat}
        {!IS_PUBLISHED && (
          <>
            {' · '}
            <Link to={`/${trialPath(trial.trial, '/beside')}`}>Read beside another trial</Link>
          </>
        )}
      </nav>
      <h1>
        {test}, by {shortName(targetName(trial))} <Badge>{trial.outcome}</Badge>{' '}
        {trial.overrides && (
          <>
            <Badge>overridden</Badge>{' '}
          </>
        )}
        {trial.scripted && <Badge>scripted</Badge>}
      </h1>
      <DescriptionList
        items={{
          Score:
            trial.score !== null &&
            formatScore(trial.score) +
              (trial.original ? `, and ${formatScore(trial.original.score)} without overrides` : ''),
          Ended: trial.ended,
          Time: durationMs !== null && formatTrialTime(durationMs, waitedMs, trial.times),
          Turns: trial.turns && formatCount(trial.turns),
          Tokens: trial.model && usage && formatUsage(usage),
          Cost: trial.model && (usage || trial.workCostUsd !== null) && formatCost(trial.workCostUsd),
          Judge: trial.checks.find(({ judge }) => judge)?.judge,
          'Judge cost': trial.judgeCostUsd !== 0 && formatCost(trial.judgeCostUsd),
          Limits: limits && formatLimits(limits),
          'Regrade of': trial.regradeOf && linkTo(trial.regradeOf),
          'Reused from': trial.reused && trial.workOf && linkTo(trial.workOf),
          'Regraded in': trial.regrades.length > 0 && trial.regrades.map(linkTo),
        }}
      />
      {trial.setAside && <SetAsideNotice decision={trial.setAside} />}
      {trial.cutOff && <p className="alert">This attempt was {trial.cutOff}.</p>}
      {[...new Set(trial.notes)].map((note) => (
        <p key={note} className="alert">
          {escapeControls(note)}
        </p>
      ))}
      {error && <TextBlock title={`A ${error.kind} error, which is not the agent's fault`} text={error.message} />}
    </>
  );
}

function Attempts({ trial: { trial, history } }: { trial: TrialView }): ReactNode {
  const rows = history.map((attempt, index) => ({ ...attempt, number: index + 1 }));
  return (
    <Section title="Attempts">
      <Table
        label="Attempts"
        rows={rows}
        keyOf={({ number }) => String(number)}
        columns={[
          {
            title: 'Attempt',
            className: 'name',
            cell: ({ number, isShown, counts }) => (
              <>
                {isShown ? (
                  <strong>Attempt {number}, shown</strong>
                ) : (
                  <Link to={`/${trialPath(trial, '', { attempt: number })}`}>Attempt {number}</Link>
                )}{' '}
                {counts && <Badge>counts</Badge>}
              </>
            ),
          },
          { title: 'Started', className: 'name', cell: ({ started }) => formatDate(started) },
          { title: 'Worker', className: 'name', cell: ({ worker }) => worker },
          { title: 'Ending', className: 'prose', cell: ({ ending }) => ending },
        ]}
      />
    </Section>
  );
}

function TrialPage({ id }: { id: string }): ReactNode {
  const [{ attempt, page }] = useQuery();
  const view = useView<TrialView>(trialPath(id, '', { attempt, page }));
  return (
    <Loaded view={view}>
      {(trial) => (
        <>
          <Heading trial={trial} />
          {trial.flags.length > 0 && <Flags flags={trial.flags} />}
          {(trial.history.length > 1 || trial.history[0]?.isShown === false) && <Attempts trial={trial} />}
          {trial.checks.length > 0 && <Checks trial={trial} />}
          <TrialOverrides trial={trial} />
          <CheckLogs trial={trial} />
          <Conversation trial={trial} />
          <FoundText page={trial.conversation.page} />
          {!IS_PUBLISHED && trial.hasWorkspace && <Workspace trial={id} history={trial.history} />}
          {!IS_PUBLISHED && <TrialActions trial={trial} />}
          {!IS_PUBLISHED && (
            <p className="hint downloads">
              Download:
              <a href={`api/${trialPath(id, '', { attempt })}`} download={`${id}.json`}>
                {trial.outcome === 'running' ? 'the trial so far' : 'the whole trial, with no text cut'}
              </a>
              {trial.hasWorkspace && (
                <a href={`api/${trialPath(id, '/workspace', { attempt })}`} download={`${id}.tar.gz`}>
                  its workspace
                </a>
              )}
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}

export function Trial(): ReactNode {
  const { trial = '' } = useParams();
  const page = <TrialPage key={trial} id={trial} />;
  return IS_PUBLISHED ? (
    page
  ) : (
    <LiveTrial key={trial} id={trial}>
      {page}
    </LiveTrial>
  );
}
