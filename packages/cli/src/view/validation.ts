import type { SolutionRow, TestValidation } from '@evalfarm/scheduler';
import { formatScore, inert, oneLine, plural } from '@evalfarm/shared';
import { headed, indent, paint } from './text.ts';

const EXPECTATIONS = { pass: 'right', fail: 'wrong', zero: 'nothing' };

export function renderValidation(tests: TestValidation[], ran: boolean): string {
  const bad = tests.filter(({ problems }) => problems.length > 0);
  const problems = bad.map(({ suite, test, problems }) => {
    const lines = problems.map((problem) => `${paint('red', '✗')} ${oneLine(problem, 500)}`);
    return `${inert(`${suite}/${test}`)}\n${indent(lines.join('\n'), 2)}`;
  });
  const good = ran ? 'proven' : 'well-formed (nothing was run)';
  const verdict =
    bad.length > 0
      ? `${bad.length} of ${plural(tests.length, 'test')} not ${good}`
      : `${plural(tests.length, 'test')} ${good}`;
  return [...(ran ? tests.map(matrix) : []), ...problems, verdict].join('\n\n');
}

/** Solutions down, checks across. */
function matrix({ suite, test, rows }: TestValidation): string {
  const names = [...new Set(rows.flatMap(({ checks }) => checks.map(({ name }) => name)))];
  const cells = rows.map((row) => [
    inert(row.solution),
    EXPECTATIONS[row.expected],
    formatScore(row.score),
    ...names.map((name) => mark(row, name)),
    paint('dim', row.trial),
  ]);
  const grid = headed(['solution', 'is', 'score', ...names.map((_, index) => String(index + 1)), 'trial'], cells);
  const legend = names.map((name, index) => paint('dim', `${index + 1} ${oneLine(name)}`));
  return `${paint('bold', inert(`${suite}/${test}`))}\n${indent([grid, ...legend].join('\n'), 2)}`;
}

function mark({ checks }: SolutionRow, name: string): string {
  const score = checks.find((check) => check.name === name)?.score;
  if (score === undefined) return '·';
  return score === 1 ? paint('green', '✓') : score === 0 ? paint('red', '✗') : paint('yellow', '◐');
}
