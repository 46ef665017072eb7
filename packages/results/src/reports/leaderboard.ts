import {
  describeCannotRun,
  formatCompact,
  formatCost,
  formatCoverage,
  formatDuration,
  formatInterval,
  formatPercent,
  formatPercentInterval,
  formatScore,
  oneLine,
  plural,
  shortList,
  targetName,
} from '@evalfarm/shared';
import { NO_TOOL_ADVICE } from '../analysis/audit.ts';
import { overrideNotes } from './overrides.ts';
import { reuseNotes } from './reuse.ts';
import { stoppingNotes } from './stopping-notes.ts';
import type { RunSummary, TargetSummary } from './summary.ts';

type Column = [title: string, isShown: boolean, format: (target: TargetSummary) => string];

export function targetLabel(target: TargetSummary): string {
  return targetName(target) + (target.scripted ? ' (scripted)' : target.baseline ? ' (baseline)' : '');
}

/** Whether some target has a score on a test that another ranked target has none on. */
export function hasUnevenTests({ targets, sharedTests, race }: RunSummary): boolean {
  return targets.some(({ scoredTests }, at) => scoredTests > sharedTests && race?.targets[at]?.standing !== 'dropped');
}

export function formatRank({ shared }: Pick<TargetSummary, 'shared'>): string {
  if (!shared) return '-';
  return shared.tiedWith.length > 0 ? `${shared.rank} (${shared.rankRange.join('–')})` : String(shared.rank);
}

/** Sorts by rank. Targets without a rank come last, sorted by score. */
export function bestFirst(targets: TargetSummary[]): TargetSummary[] {
  const rankOf = ({ shared }: TargetSummary): number => shared?.rank ?? targets.length + 1;
  return targets.toSorted((a, b) => rankOf(a) - rankOf(b) || (b.score ?? -1) - (a.score ?? -1));
}

/**
 * The leaderboard as a table of strings, best target first, without the columns that would be empty or redundant. `ks`
 * are the values of k for pass@k and pass^k.
 */
export function leaderboard(summary: RunSummary, ks: number[]): { header: string[]; rows: string[][] } {
  const { targets, errors, cancelled, pending, coverage, usage, meanDurationMs, meanTurns, sharedTests } = summary;
  const hasModels = targets.some(({ model }) => model);
  const isSweBench = targets.some(({ resolved }) => resolved);
  const [figureOf, intervalOf] = isSweBench ? [formatPercent, formatPercentInterval] : [formatScore, formatInterval];
  const mark = ({ partial }: TargetSummary): string => (partial ? ' (partial)' : '');
  const all: Column[] = [
    ['rank', targets.length > 1, formatRank],
    ['target', true, targetLabel],
    ['resolved', isSweBench, (target) => formatPercent(target.resolved?.rate ?? null) + mark(target)],
    ['score', !isSweBench, (target) => formatScore(target.score) + mark(target)],
    ['95% interval', true, (target) => intervalOf((target.resolved ?? target).interval)],
    ['passed', true, ({ passed, failed }) => `${passed}/${passed + failed}`],
    ['score', isSweBench, ({ score }) => formatScore(score)],
    [
      'without overrides',
      summary.scoreWithoutOverrides !== undefined,
      ({ resolved, scoreWithoutOverrides }) =>
        figureOf((resolved ? resolved.rateWithoutOverrides : scoreWithoutOverrides) ?? null),
    ],
    ['flagged', summary.flagged > 0, (target) => String(target.flagged)],
    [
      'if flagged were 0',
      summary.flagged > 0,
      (target) => figureOf(target.resolved ? target.resolved.rateWithFlaggedAsZero : target.scoreWithFlaggedAsZero),
    ],
    [
      `on ${plural(sharedTests, 'shared test')}`,
      hasUnevenTests(summary),
      ({ shared }) => (shared ? `${figureOf(shared.score)} (${intervalOf(shared.interval)})` : '-'),
    ],
    ...(summary.stoppedBy === 'adaptive-repeats' ? [] : ks).flatMap((k): Column[] => [
      [`pass@${k}`, true, ({ passAtK }) => formatScore(passAtK[k] ?? null)],
      [`pass^${k}`, true, ({ passHatK }) => formatScore(passHatK[k] ?? null)],
    ]),
    ['errors', errors > 0, (target) => String(target.errors)],
    [
      'if errors were 0',
      errors > 0,
      (target) => figureOf(target.resolved ? target.resolved.rateWithErrorsAsZero : target.scoreWithErrorsAsZero),
    ],
    ['cancelled', cancelled > 0, (target) => String(target.cancelled)],
    ['pending', pending > 0, (target) => String(target.pending)],
    ['coverage', coverage !== 1, (target) => formatCoverage(target.coverage)],
    ['time', meanDurationMs !== null, ({ meanDurationMs: ms }) => (ms === null ? '-' : formatDuration(ms))],
    ['turns', Boolean(meanTurns), ({ model, meanTurns: turns }) => (model && turns?.toFixed(1)) || '-'],
    [
      'tokens in/out',
      usage.inputTokens > 0,
      ({ model, usage: tokens }) =>
        model ? `${formatCompact(tokens.inputTokens)}/${formatCompact(tokens.outputTokens)}` : '-',
    ],
    [
      'cost',
      hasModels,
      ({ model, costUsd, workCostUsd = costUsd, knownCostUsd }) =>
        model ? formatCost(workCostUsd, knownCostUsd) : '-',
    ],
    ['judge cost', Boolean(summary.judge), ({ judgeCostUsd }) => formatCost(judgeCostUsd)],
  ];
  const columns = all.filter(([, isShown]) => isShown);
  return {
    header: columns.map(([title]) => title),
    rows: bestFirst(targets).map((target) => columns.map(([, , format]) => format(target))),
  };
}

function flaggedNote({ flagged, firstFlagged }: RunSummary, quote: (name: string) => string): string | false {
  if (!firstFlagged) return false;
  const more = flagged > firstFlagged.length ? ` and ${flagged - firstFlagged.length} more` : '';
  const ids = firstFlagged.map((id) => quote(id)).join(', ') + more;
  return `${plural(flagged, 'trial')} ${flagged === 1 ? 'is' : 'are'} flagged for signs of cheating, which changes no score: ${ids}.`;
}

/** The caveats to print under the leaderboard. `quote` makes a name safe to show. */
export function leaderboardNotes(
  summary: RunSummary,
  quote: (name: string, maxChars?: number) => string = oneLine,
): string[] {
  // A scheduler of an earlier version sends neither `regrades` nor `cannotRun`.
  const { targets, sharedTests, regradeOf, regrades = [], cannotRun = [], notImported, total, judge } = summary;
  const withoutTools = targets.filter(({ neverCalledTool }) => neverCalledTool);
  return [
    ...(cannotRun.length > 0 ? describeCannotRun(cannotRun, undefined, quote) : []),
    ...overrideNotes(summary, quote),
    flaggedNote(summary, quote),
    ...stoppingNotes(summary, quote),
    targets.some(({ resolved }) => resolved) &&
      'An instance is resolved when all its tests pass. The score also gives credit for a part of FAIL_TO_PASS.',
    regradeOf !== null &&
      `This run graded the work of run ${regradeOf} again, and called no model${judge ? ' but the judge' : ''}.`,
    regradeOf !== null &&
      targets.some(({ model }) => model) &&
      'The costs are what that work cost. They were not paid again.',
    ...reuseNotes(summary, quote),
    regrades.length > 0 &&
      `This work was graded again, with newer scores, in ${regrades.length > 1 ? 'runs' : 'run'} ${regrades.join(', ')}.`,
    notImported > 0 &&
      `The imported file held only ${total} of this run's ${total + notImported} trials. Import a whole export to complete it.`,
    hasUnevenTests(summary) &&
      (sharedTests > 0
        ? 'The targets have scores on different tests, so they are ranked only on those that they share.'
        : 'No test has a score for every target, so they are not ranked. Compare them in pairs.'),
    targets.some(({ shared }) => shared?.tiedWith.length) &&
      'A rank with a range cannot be told apart from the others in that range, on these tests.',
    withoutTools.length > 0 &&
      `${shortList(withoutTools.map((target) => quote(targetName(target))))} never called a tool. ${NO_TOOL_ADVICE}`,
    Boolean(judge) && `The judge is ${quote(judge ?? '')}.`,
    targets.some(({ scripted }) => scripted) &&
      'A scripted target was answered by the mock provider. Its score says nothing about a model.',
  ].filter((note) => note !== false);
}
