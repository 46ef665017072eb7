import type { BreakdownRow, GateResult, Problem, Run, RunSummary, TargetSummary } from '@evalfarm/api';
import {
  type CommandFor,
  describeTrust,
  errorSteps,
  finishStep,
  leaderboard,
  leaderboardNotes,
  type NextStep,
  targetLabel,
  testFaults,
} from '@evalfarm/api/format';
import {
  clip,
  escapeControls,
  formatInterval,
  formatScore,
  oneLine,
  plural,
  shortList,
  targetName,
} from '@evalfarm/shared';
import { renderOverrides } from './overrides.ts';
import { indent, styled, tableWithHeader, wrap } from './text.ts';

export interface ReportView {
  run: Run;
  summary: RunSummary;
  /** One list for each target. */
  problems: Problem[][];
  commandFor: CommandFor;
  isRunning: boolean;
  /** The k of the columns for pass@k and pass^k. Default: the number of repeats. */
  k?: number[];
  /** If set, it is shown in place of the tag table and the problems. */
  breakdown?: { by: string; rows: BreakdownRow[] };
  /** More sections, shown before the footnotes and the totals. */
  extras: string[];
  all?: boolean;
}

const PROBLEMS_PER_TARGET = 30;
const TEST_FAULTS = { shown: 10, maxChars: 5000, width: 110 };
const GATE_MARKS = { pass: ['green', '✓'], fail: ['red', '✗'], unknown: ['yellow', '?'] } as const;

export function describeRun({ id, tests, targets, repeats }: Run, trials: number): string {
  const isFullGrid = trials === tests.length * targets.length * repeats;
  if (!isFullGrid) return `Run ${id}: ${plural(trials, 'trial')} of ${plural(tests.length, 'test')}`;
  return `Run ${id}: ${plural(tests.length, 'test')} × ${plural(targets.length, 'target')} × ${plural(repeats, 'repeat')}`;
}

export function renderReport(view: ReportView): string {
  const { run, summary, problems, all, breakdown, extras, k = run.repeats > 1 ? [run.repeats] : [] } = view;
  const { firstOverridden = [], setAside = [] } = summary;
  const { header, rows } = leaderboard(summary, k);
  const tags = tagTable(summary.targets);
  const details = (): string[] => [
    tags && tags + partialNote(summary),
    ...summary.targets.map((target, position) =>
      problemList(
        target,
        problems[position]?.filter(({ brokenTest, unprepared }) => !brokenTest && !unprepared) ?? [],
        all,
      ),
    ),
  ];
  const sections = [
    styled('bold', describeRun(run, run.setAside ? run.trials : summary.total)),
    tableWithHeader(header, rows),
    ...(breakdown ? [breakdownTable(breakdown.by, breakdown.rows) + partialNote(summary)] : details()),
    ...faultsOfTests(problems, all),
    renderOverrides({ run: run.id, trials: firstOverridden, setAside }, summary.overridden),
    ...extras,
    footnotes(view),
    trustLines(summary),
    totalsLine(summary),
  ];
  return sections.filter(Boolean).join('\n\n');
}

function partialNote({ targets }: RunSummary): string {
  const partial = targets.filter((target) => target.partial).map((target) => oneLine(targetName(target)));
  return partial.length > 0 ? `\nThese figures are partial for ${shortList(partial, 5)}.` : '';
}

function breakdownTable(by: string, rows: BreakdownRow[]): string {
  if (by === 'agent' || by === 'model') return targetPartTable(by, rows);
  const title = ({ test, name }: BreakdownRow): string => oneLine(test === undefined ? name : `${test}: ${name}`);
  const hasIntervals = rows.some(({ interval }) => interval);
  return tableWithHeader(
    [by, 'target', 'score', ...(hasIntervals ? ['95% interval'] : []), 'passed'],
    rows.map((row, index) => [
      index > 0 && title(row) === title(rows[index - 1] as BreakdownRow) ? '' : title(row),
      targetName(row),
      formatScore(row.score),
      ...(hasIntervals ? [formatInterval(row.interval)] : []),
      `${row.passed}/${row.passed + row.failed}`,
    ]),
  );
}

function targetPartTable(by: 'agent' | 'model', rows: BreakdownRow[]): string {
  if (rows.length === 0) return 'No target has a model.';
  const other = by === 'agent' ? 'model' : 'agent';
  const table = tableWithHeader(
    [by, 'score', '95% interval', 'tests', 'passed', `${other}s`],
    rows.map((row) => [
      oneLine(row.name),
      formatScore(row.score),
      formatInterval(row.interval),
      String(row.tests),
      `${row.passed}/${row.passed + row.failed}`,
      oneLine(row[other] ?? '-'),
    ]),
  );
  const conditions = rows.filter((row) => row[other]).map((row) => `${row.tests} ${row[other]?.split(', ').sort()}`);
  const caveat = `These ${by}s ran with different ${other}s, or have scores on different tests. "compare A B" pairs what two share.`;
  return new Set(conditions).size > 1 ? `${table}\n${caveat}` : table;
}

function tagTable(targets: TargetSummary[]): string {
  const rows = targets.flatMap((target) =>
    Object.entries(target.tags)
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([tag, tally], index) => [
        index === 0 ? targetLabel(target) : '',
        escapeControls(tag),
        formatScore(tally.score),
        formatInterval(tally.interval),
        `${tally.passed}/${tally.passed + tally.failed}`,
      ]),
  );
  return rows.length > 0 ? tableWithHeader(['target', 'tag', 'score', '95% interval', 'passed'], rows) : '';
}

function problemList(target: TargetSummary, problems: Problem[], all: boolean | undefined): string {
  if (problems.length === 0) return '';
  // Errors have no test, and so come first.
  const sorted = problems.toSorted((a, b) => (a.test ?? '').localeCompare(b.test ?? ''));
  const shown = all ? sorted : sorted.slice(0, PROBLEMS_PER_TARGET);
  const lines = shown.flatMap((problem, index) => {
    const { test, trial } = problem;
    if (test === null) return `${problemLine(problem)}  ${styled('dim', trial)}`;
    const line = indent(problemLine(problem), 2);
    return test === shown[index - 1]?.test ? line : [`${escapeControls(test)}  ${styled('dim', trial)}`, line];
  });
  if (shown.length < sorted.length) lines.push(`… and ${sorted.length - shown.length} more: "report --all" lists them`);
  return `${styled('bold', targetLabel(target))}\n${indent(lines.join('\n'), 2)}`;
}

function problemLine({ kind, name, count, reason }: Problem): string {
  const title = {
    check: `${styled('red', '✗')} ${escapeControls(name)}`,
    ended: `${styled('yellow', '!')} ended: ${name}`,
    error: `${styled('yellow', '!')} ${name} error`,
  }[kind];
  return `${title}${count > 1 ? ` (×${count})` : ''}${reason ? `: ${oneLine(reason, kind === 'check' ? 160 : 400)}` : ''}`;
}

/** A fault of a test is the same for every target, so it is shown once, with its whole message. */
function faultsOfTests(problems: Problem[][], all: boolean | undefined): string[] {
  return testFaults(problems).map(({ title, hint, faults }) => {
    const shown = all ? faults : faults.slice(0, TEST_FAULTS.shown);
    const lines = shown.flatMap(({ tests, check, message, trials, trial }) => [
      `${oneLine(shortList(tests) + (check === null ? '' : `: ${check}`))}  ${plural(trials, 'trial')}  ${styled('dim', trial)}`,
      indent(wrap(escapeControls(clip(message.trim(), TEST_FAULTS.maxChars)), TEST_FAULTS.width), 2),
    ]);
    if (shown.length < faults.length)
      lines.push(`… and ${faults.length - shown.length} more: "report --all" lists them`);
    return `${styled('bold', title)}. ${hint}\n${indent(lines.join('\n'), 2)}`;
  });
}

function trustLines(summary: RunSummary): string {
  const trust = describeTrust(summary);
  return trust ? [trust.headline, ...trust.targets.map(({ target, text }) => `  ${target}: ${text}`)].join('\n') : '';
}

export function renderStep({ text, command, tests = [] }: NextStep): string {
  return `${text} ${command ?? oneLine(shortList(tests, 5), 400)}`.trimEnd();
}

function describeSource({ origin: { receivedFrom, startedBy } }: Run): string {
  if (receivedFrom === undefined) return '';
  return oneLine(
    `Imported from the bundle ${receivedFrom}${startedBy ? `, which says that ${startedBy} ran it` : ''}.`,
    400,
  );
}

function footnotes({ run, summary, problems, commandFor, isRunning }: ReportView): string {
  if (run.origin.importedFrom)
    return [...leaderboardNotes(summary), `Imported from ${escapeControls(run.origin.importedFrom)}.`].join('\n');
  const { failed, errors } = summary;
  const finish = finishStep(summary, isRunning, commandFor);
  return [
    ...leaderboardNotes(summary),
    describeSource(run),
    failed + errors > 0 && 'To look into a trial: evalfarm show <trial>',
    errors > 0 && "Errors are not the agent's fault, and are outside the score.",
    ...errorSteps(run, summary, problems, commandFor).map(renderStep),
    finish && renderStep(finish),
  ]
    .filter(Boolean)
    .join('\n');
}

function totalsLine({ total, passed, failed, passRate, errors }: RunSummary): string {
  return `total=${total} passed=${passed} failed=${failed} pass_rate=${passRate?.toFixed(2) ?? 'n/a'}${errors > 0 ? ` errors=${errors}` : ''}`;
}

export function renderGates(gates: GateResult[]): string {
  return gates
    .flatMap((gate) => {
      const [colour, mark] = GATE_MARKS[gate.verdict];
      return [
        `${styled(colour, mark)} --${gate.gate}, ${targetName(gate)}: ${oneLine(gate.message, 400)}`,
        ...gate.warnings.map((warning) => `  warning: ${oneLine(warning, 400)}`),
      ];
    })
    .join('\n');
}

export function serverHints(run: string, server: string): string {
  const command = (name: string): string => `evalfarm ${name} ${run} --server ${server}`;
  return `To see how it goes: ${command('status')}\nTo stop it: ${command('cancel')}`;
}
