import type { ChangeSinceLastRun, LeaderboardRow, LeaderboardView } from '@evalfarm/results/views';
import {
  formatCompact,
  formatCost,
  formatCoverage,
  formatDuration,
  formatInterval,
  formatPercent,
  formatPercentInterval,
  formatScore,
} from '@evalfarm/shared/display';
import { shortList } from '@evalfarm/shared/text';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { formatCount, shortName } from '../format.ts';
import { comparePageUrl, runPath } from '../urls.ts';
import { Badge, Difference, IntervalBar } from './indicators.tsx';
import { Section } from './layout.tsx';
import { type Column, Table } from './table.tsx';

interface Props {
  board: LeaderboardView;
  /** The id of the run that rows link to. A published page has no such links. */
  run?: string;
  changes?: ChangeSinceLastRun[];
}

function numberColumn(title: string, cell: Column<LeaderboardRow>['cell'], className = ''): Column<LeaderboardRow> {
  return { title, cell, className: `number ${className}` };
}

/** What changed besides the model. Targets with the same changes share a note. */
function changeNotes(changes: ChangeSinceLastRun[]): string[] {
  const texts = new Set(changes.map((change) => change.changes.join('; ')).filter(Boolean));
  return [...texts].map((text) => {
    const targets = changes.filter((change) => change.changes.join('; ') === text).map(({ b }) => shortName(b.target));
    return `Changed since the last run of ${shortList(targets)}: ${text}.`;
  });
}

function Trust({ headline, targets }: NonNullable<LeaderboardView['trust']>): ReactNode {
  return (
    <ul className="notes" aria-label="How far the figures can be trusted">
      <li>{targets.length > 0 ? <strong>{headline}</strong> : headline}</li>
      {targets.map(({ target, text }) => (
        <li key={target}>
          {shortName(target)}: {text}
        </li>
      ))}
    </ul>
  );
}

export function Leaderboard({ board: { rows, sharedTests, k, notes, trust }, run, changes = [] }: Props): ReactNode {
  const link = (text: ReactNode, rest: string, query: Record<string, string>): ReactNode =>
    run ? <Link to={`/${runPath(run, rest, query)}`}>{text}</Link> : text;
  const changeOf = ({ name }: LeaderboardRow): ReactNode => {
    const change = changes.find(({ b }) => b.target === name);
    if (!change) return '-';
    return (
      <>
        <Link to={comparePageUrl(change)}>
          <Difference pair={change} />
        </Link>{' '}
        <small>on {formatCount(change.tests, 'test')}</small>
      </>
    );
  };
  const hasErrors = rows.some(({ errors }) => errors > 0);
  const hasFlagged = rows.some(({ flagged }) => flagged > 0);
  const isSweBench = rows.some(({ resolved }) => resolved);
  const [figureOf, intervalOf] = isSweBench ? [formatPercent, formatPercentInterval] : [formatScore, formatInterval];
  const leadOf = ({ resolved, score }: LeaderboardRow): number | null => (resolved ? resolved.rate : score);
  const countWithScore = (count: number, query: Record<string, string>, scoreIfZero: number | null): ReactNode =>
    count === 0 ? (
      0
    ) : (
      <>
        {link(formatCount(count), '/trials', query)} <small>({figureOf(scoreIfZero)})</small>
      </>
    );
  const columns: (Column<LeaderboardRow> | false)[] = [
    rows.length > 1 && rows.some(({ shared }) => shared) && { title: 'Rank', cell: (row) => row.place },
    {
      title: 'Target',
      className: 'name',
      cell: (row) => (
        <>
          {link(shortName(row.label), '/tests', { target: row.name, sort: 'score' })}{' '}
          {row.scripted ? <Badge>scripted</Badge> : row.baseline && <Badge>baseline</Badge>}
        </>
      ),
    },
    numberColumn(isSweBench ? 'Resolved' : 'Score', (row) => (
      <>
        <strong>{figureOf(leadOf(row))}</strong>
        {row.partial && <small> (partial)</small>}
      </>
    )),
    {
      title: '95% interval',
      cell: (row) => (
        <div className="beside">
          <IntervalBar value={leadOf(row)} interval={(row.resolved ?? row).interval} />
          <small>{intervalOf((row.resolved ?? row).interval)}</small>
        </div>
      ),
    },
    rows.some(({ overridden }) => overridden !== undefined) &&
      numberColumn('Without overrides', ({ resolved, scoreWithoutOverrides }) =>
        figureOf((resolved ? resolved.rateWithoutOverrides : scoreWithoutOverrides) ?? null),
      ),
    hasFlagged &&
      numberColumn('Flagged', ({ flagged, name, resolved, scoreWithFlaggedAsZero }) =>
        countWithScore(
          flagged,
          { target: name, outcome: 'flagged' },
          resolved ? resolved.rateWithFlaggedAsZero : scoreWithFlaggedAsZero,
        ),
      ),
    isSweBench && numberColumn('Score', (row) => formatScore(row.score)),
    changes.length > 0 && numberColumn('Since last run', changeOf, 'stacked'),
    Boolean(sharedTests) &&
      numberColumn(`On ${formatCount(sharedTests ?? 0, 'shared test')}`, (row) => figureOf(row.shared?.score ?? null)),
    numberColumn('Passed', ({ passed, failed }) => `${formatCount(passed)}/${formatCount(passed + failed)}`),
    k !== null && numberColumn(`pass@${k}`, (row) => formatScore(row.passAtK[k] ?? null)),
    k !== null && numberColumn(`pass^${k}`, (row) => formatScore(row.passHatK[k] ?? null)),
    hasErrors &&
      numberColumn('Errors', ({ errors, name, resolved, scoreWithErrorsAsZero }) =>
        countWithScore(
          errors,
          { target: name, outcome: 'error' },
          resolved ? resolved.rateWithErrorsAsZero : scoreWithErrorsAsZero,
        ),
      ),
    rows.some(({ pending, cancelled }) => pending + cancelled > 0) &&
      numberColumn('Coverage', (row) => formatCoverage(row.coverage)),
    rows.some(({ meanDurationMs }) => meanDurationMs) &&
      numberColumn('Time', ({ meanDurationMs: ms }) => (ms === null ? '-' : formatDuration(ms))),
    rows.some(({ usage }) => usage.inputTokens > 0) &&
      numberColumn('Tokens in/out', ({ model, usage }) =>
        model ? `${formatCompact(usage.inputTokens)}/${formatCompact(usage.outputTokens)}` : '-',
      ),
    rows.some(({ model, workCostUsd }) => model && workCostUsd !== null) &&
      numberColumn('Cost', ({ model, workCostUsd, knownCostUsd }) =>
        model ? formatCost(workCostUsd, knownCostUsd) : '-',
      ),
  ];
  const lastRuns = shortList([...new Set(changes.map(({ a }) => a.run))]);
  const legend =
    changes.length > 0 &&
    `A change is against ${lastRuns}, and opens the comparison. It is marked ▲ or ▼ where chance does not explain it.`;
  return (
    <Section title="Leaderboard">
      <Table label="Leaderboard" rows={rows} columns={columns} keyOf={({ name }) => name} />
      <ul className="notes">
        {[
          ...notes,
          hasErrors && 'Errors are outside the score. Beside them is the score if each counted as 0.',
          hasFlagged && 'Beside the number of flagged trials is the score if each counted as 0.',
          legend,
          ...changeNotes(changes),
        ].map((note) => note && <li key={note}>{note}</li>)}
      </ul>
      {trust && <Trust {...trust} />}
    </Section>
  );
}
