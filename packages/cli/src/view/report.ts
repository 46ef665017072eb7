import type { Problem, Run, RunSummary, Tally, TargetSummary } from '@evalfarm/scheduler';
import { plural } from '@evalfarm/shared';
import { formatCost, formatScore, headed, indent, inert, oneLine, paint, targetName } from './text.ts';

export interface ReportView {
  run: Run;
  summary: RunSummary;
  /** For each target. */
  problems: Problem[][];
  /** The command that resumes this run. */
  resume: string;
  /** Adds columns for pass@k and pass^k. */
  k?: number[];
  all?: boolean;
}

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' });
const PROBLEMS_PER_TARGET = 30;

export function describeRun({ id, tests, targets, repeats }: Run, trials: number): string {
  const isFullGrid = trials === tests.length * targets.length * repeats;
  if (!isFullGrid) return `Run ${id}: ${plural(trials, 'trial')} of ${plural(tests.length, 'test')}`;
  return `Run ${id}: ${plural(tests.length, 'test')} × ${plural(targets.length, 'target')} × ${plural(repeats, 'repeat')}`;
}

export function renderReport(view: ReportView): string {
  const { run, summary, problems, all } = view;
  const sections = [
    paint('bold', describeRun(run, summary.total)),
    scoreTable(view),
    tagTable(summary.targets),
    ...summary.targets.map((target, position) => problemList(target, problems[position] ?? [], all)),
    footnotes(view),
    totalsLine(summary),
  ];
  return sections.filter(Boolean).join('\n\n');
}

function label(target: TargetSummary): string {
  return targetName(target) + (target.scripted ? ' (scripted)' : target.baseline ? ' (baseline)' : '');
}

function interval({ interval }: Pick<Tally, 'interval'>): string {
  return interval ? interval.map((bound) => bound.toFixed(2)).join('–') : '-';
}

function scoreTable({ summary, k = [] }: ReportView): string {
  const columns: [string, (target: TargetSummary) => string][] = [
    ['target', label],
    ['score', ({ score }) => paint('bold', formatScore(score))],
    ['95% interval', interval],
    ['passed', ({ passed, failed }) => `${passed}/${passed + failed}`],
  ];
  if (hasUnevenTests(summary)) {
    columns.push([
      `on ${plural(summary.sharedTests, 'shared test')}`,
      ({ shared }) => (shared ? `${formatScore(shared.score)} (${interval(shared)})` : '-'),
    ]);
  }
  for (const one of k) {
    columns.push([`pass@${one}`, ({ passAtK }) => formatScore(passAtK[one] ?? null)]);
    columns.push([`pass^${one}`, ({ passHatK }) => formatScore(passHatK[one] ?? null)]);
  }
  if (summary.errors > 0) {
    columns.push(['errors', ({ errors }) => String(errors)]);
    columns.push(['if errors were 0', (target) => formatScore(target.scoreWithErrorsAsZero)]);
  }
  if (summary.cancelled > 0) columns.push(['cancelled', ({ cancelled }) => String(cancelled)]);
  if (summary.pending > 0) columns.push(['pending', ({ pending }) => String(pending)]);
  if (summary.targets.some(({ model }) => model)) {
    columns.push([
      'tokens in/out',
      ({ model, usage }) =>
        model ? `${COMPACT.format(usage.inputTokens)}/${COMPACT.format(usage.outputTokens)}` : '-',
    ]);
    columns.push(['cost', ({ model, costUsd }) => (model ? formatCost(costUsd) : '-')]);
  }
  const rankOf = ({ shared }: TargetSummary): number => shared?.rank ?? summary.targets.length + 1;
  return headed(
    columns.map(([title]) => title),
    summary.targets.toSorted((a, b) => rankOf(a) - rankOf(b)).map((target) => columns.map(([, cell]) => cell(target))),
  );
}

function hasUnevenTests({ targets, sharedTests }: RunSummary): boolean {
  return targets.some(({ scoredTests }) => scoredTests > sharedTests);
}

function tagTable(targets: TargetSummary[]): string {
  const rows = targets.flatMap((target) =>
    Object.entries(target.tags)
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([tag, tally], index) => [
        index === 0 ? label(target) : '',
        inert(tag),
        formatScore(tally.score),
        interval(tally),
        `${tally.passed}/${tally.passed + tally.failed}`,
      ]),
  );
  return rows.length > 0 ? headed(['target', 'tag', 'score', '95% interval', 'passed'], rows) : '';
}

function problemList(target: TargetSummary, problems: Problem[], all: boolean | undefined): string {
  if (problems.length === 0) return '';
  // Errors have no test, and so come first.
  const sorted = problems.toSorted((a, b) => (a.test ?? '').localeCompare(b.test ?? ''));
  const shown = all ? sorted : sorted.slice(0, PROBLEMS_PER_TARGET);
  const lines = shown.flatMap((problem, index) => {
    const { test, trial } = problem;
    if (test === null) return `${problemLine(problem)}  ${paint('dim', trial)}`;
    const line = indent(problemLine(problem), 2);
    return test === shown[index - 1]?.test ? line : [`${inert(test)}  ${paint('dim', trial)}`, line];
  });
  if (shown.length < sorted.length) lines.push(`… and ${sorted.length - shown.length} more: evalfarm report --all`);
  return `${paint('bold', label(target))}\n${indent(lines.join('\n'), 2)}`;
}

function problemLine({ kind, name, count, reason }: Problem): string {
  const title = {
    check: `${paint('red', '✗')} ${inert(name)}`,
    ended: `${paint('yellow', '!')} ended: ${name}`,
    error: `${paint('yellow', '!')} ${name} error`,
  }[kind];
  return `${title}${count > 1 ? ` (×${count})` : ''}${reason ? `: ${oneLine(reason, kind === 'check' ? 160 : 400)}` : ''}`;
}

export function howToFinish({ pending, cancelled, budgetUsd, costUsd }: RunSummary, resume: string): string {
  const isSpent = budgetUsd !== null && (costUsd ?? budgetUsd) >= budgetUsd - 1e-9;
  const cause = isSpent ? `The budget of ${formatCost(budgetUsd)} is spent, with ` : '';
  return `${cause}${plural(pending + cancelled, 'trial')} ${pending > 0 ? 'to go' : 'cancelled'}. To finish: ${resume}${isSpent ? ' --budget <a higher total>' : ''}`;
}

function footnotes({ summary, resume }: ReportView): string {
  const { targets, failed, errors, pending, cancelled } = summary;
  return [
    hasUnevenTests(summary) &&
      'The targets have scores on different tests, so they are ranked only on those that they share.',
    targets.some(({ scripted }) => scripted) &&
      'A scripted target was answered by the mock provider. Its score says nothing about a model.',
    failed + errors > 0 && 'To look into a trial: evalfarm show <trial>',
    errors > 0 &&
      `Errors are not the agent's fault, and are outside the score. To retry them: ${resume} --retry-errors`,
    pending + cancelled > 0 && howToFinish(summary, resume),
  ]
    .filter(Boolean)
    .join('\n');
}

function totalsLine({ total, passed, failed, passRate, errors }: RunSummary): string {
  return `total=${total} passed=${passed} failed=${failed} pass_rate=${passRate?.toFixed(2) ?? 'n/a'}${errors > 0 ? ` errors=${errors}` : ''}`;
}
