import { clip, describeDecision, escapeControls, oneLine, overrideLine, plural, shortList } from '@evalfarm/shared';
import { leaderboard, leaderboardNotes, targetLabel } from '../reports/leaderboard.ts';
import { errorSteps, finishStep } from '../reports/next-steps.ts';
import { type Problem, problemsOf } from '../reports/problems.ts';
import { isUnderWay } from '../reports/status.ts';
import { type RunSummary, summarize } from '../reports/summary.ts';
import { testFaults } from '../reports/test-faults.ts';
import { describeTrust } from '../reports/trust.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

/** Keeps the report within the 65,536 characters that a pull request comment can hold. */
const MAX_PROBLEMS = 100;
const MAX_TEST_FAULTS = 5;
const MAX_OVERRIDES = 20;

/**
 * Wraps untrusted text in a code span, where it cannot become markup, a link or a mention. A pipe would still end a
 * table cell, so it is escaped.
 */
export function markdownText(text: string, maxChars?: number): string {
  // Markdown parsers disagree about a backslash right before an escaped pipe, so a space is put between them.
  const line = oneLine(text, maxChars).replaceAll('\\|', '\\ |').replaceAll('|', '\\|');
  const fence = '`'.repeat(1 + Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length)));
  return line && `${fence} ${line} ${fence}`;
}

/** Untrusted lines as an indented code block in a list item. Unlike a fence, nothing in the text can end it. */
function markdownBlock(text: string): string {
  return escapeControls(clip(text, 3000)).replace(/^/gm, ' '.repeat(6));
}

function row(values: string[]): string {
  return `| ${values.join(' | ')} |\n`;
}

function head(titles: string[]): string {
  return row(titles) + row(titles.map(() => '---'));
}

export function* markdown(store: Store, run: Run): Generator<string> {
  const summary = summarize(store, run);
  const { header, rows } = leaderboard(summary, run.repeats > 1 ? [run.repeats] : []);
  yield `## Run ${markdownText(run.id)}\n\n${plural(run.trials, 'trial')} of ${plural(run.tests.length, 'test')}.\n\n`;
  yield head(header);
  for (const values of rows)
    yield row(values.map((value, column) => (header[column] === 'target' ? markdownText(value) : value)));
  for (const note of leaderboardNotes(summary, markdownText)) yield `\n${note}\n`;
  yield* overrides(summary);

  const problems = problemsOf(store, run);
  yield* faultsOfTests(problems);
  yield* failures(summary, problems);
  const finish = !run.origin.importedFrom && finishStep(summary, isUnderWay(store, summary));
  for (const { text, tests, command } of [...errorSteps(run, summary, problems), ...(finish ? [finish] : [])])
    yield `\n${text} ${markdownText(command ?? shortList(tests ?? [], 5), 400)}\n`;

  const trust = describeTrust(summary);
  if (trust) yield `\n${trust.headline}\n${trust.targets.length > 0 ? '\n' : ''}`;
  for (const { target, text } of trust?.targets ?? []) yield `- ${markdownText(target)}: ${text}\n`;
}

function* overrides({ overridden = 0, firstOverridden = [], setAside = [] }: RunSummary): Generator<string> {
  const rows = [
    ...setAside.map((one) => [one.test, '', `set aside: ${describeDecision(one)}`]),
    ...firstOverridden.flatMap(({ test, trial, overrides: own }) => own.map((one) => [test, trial, overrideLine(one)])),
  ];
  if (rows.length === 0) return;
  yield `\n### Overrides\n\n${head(['test', 'trial', 'what and why'])}`;
  for (const values of rows.slice(0, MAX_OVERRIDES)) yield row(values.map((text) => markdownText(text, 400)));
  if (rows.length > MAX_OVERRIDES || overridden > firstOverridden.length) yield '\nAnd more: `evalfarm overrides`\n';
}

function* faultsOfTests(problems: Problem[][]): Generator<string> {
  for (const { title, hint, faults } of testFaults(problems)) {
    yield `\n### ${title}\n\n${hint}\n\n`;
    for (const { tests, check, trials, message, hasOutput } of faults.slice(0, MAX_TEST_FAULTS)) {
      const name = shortList(tests) + (check === null ? '' : `: ${check}`);
      const text = hasOutput ? `\n\n${markdownBlock(message)}\n` : ` ${markdownText(message, 800)}`;
      yield `- ${markdownText(name)}, ${plural(trials, 'trial')}:${text}\n`;
    }
    if (faults.length > MAX_TEST_FAULTS)
      yield `- And ${faults.length - MAX_TEST_FAULTS} more: \`evalfarm report --all\`\n`;
  }
}

function* failures(summary: RunSummary, byTarget: Problem[][]): Generator<string> {
  const problems = byTarget.flatMap((targetProblems, position) =>
    targetProblems
      .filter(({ brokenTest, unprepared }) => !brokenTest && !unprepared)
      .map((problem) => ({ problem, position })),
  );
  if (problems.length === 0) return;
  yield `\n### What failed\n\n${head(['target', 'test', 'what', 'trials', 'reason'])}`;
  for (const { problem, position } of problems
    .sort((a, b) => b.problem.count - a.problem.count)
    .slice(0, MAX_PROBLEMS)) {
    const { kind, test, name, count, reason } = problem;
    const target = summary.targets[position];
    const what = { check: name, ended: `ended: ${name}`, error: `${name} error` }[kind];
    const texts = [target ? targetLabel(target) : '', test ?? '', what].map((text) => markdownText(text, 80));
    yield row([...texts, String(count), markdownText(reason ?? '')]);
  }
  if (problems.length > MAX_PROBLEMS) yield `\nAnd ${problems.length - MAX_PROBLEMS} more: \`evalfarm report --all\`\n`;
}
