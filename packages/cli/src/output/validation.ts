import type { SolutionRow, TestValidation, Validation } from '@evalfarm/api';
import { escapeControls, formatScore, oneLine, plural } from '@evalfarm/shared';
import { renderAdversary } from './adversary.ts';
import { renderMutation } from './mutation.ts';
import { indent, styled, tableWithHeader } from './text.ts';

const EXPECTATIONS = { pass: 'right', fail: 'wrong', zero: 'nothing' };

export function renderValidation({ tests, run, mutation, adversary }: Validation): string {
  const ran = run !== null;
  const bad = tests.filter(({ problems }) => problems.length > 0);
  const problems = bad.map(({ suite, test, problems }) => {
    const lines = problems.map((problem) => `${styled('red', '✗')} ${oneLine(problem, 500)}`);
    return `${escapeControls(`${suite}/${test}`)}\n${indent(lines.join('\n'), 2)}`;
  });
  const good = ran ? 'proven' : 'well-formed (nothing was run)';
  const verdict =
    bad.length > 0
      ? `${bad.length} of ${plural(tests.length, 'test')} not ${good}`
      : `${plural(tests.length, 'test')} ${good}`;
  return [
    ...(ran ? tests.filter(({ rows }) => rows.length > 0).map(renderMatrix) : []),
    ...describeJudge(tests),
    ...(mutation ? renderMutation(tests, mutation) : []),
    ...(adversary ? renderAdversary(tests, adversary) : []),
    ...problems,
    mutation?.problem ? `${verdict}, and too few mutants killed` : verdict,
  ].join('\n\n');
}

function describeJudge(tests: TestValidation[]): string[] {
  const agreements = tests.flatMap(({ judge }) => judge ?? []);
  const share = (side: 'right' | 'wrong'): string => {
    const count = (field: 'agreed' | 'total'): number => agreements.reduce((sum, one) => sum + one[side][field], 0);
    return `${count('agreed')} of ${plural(count('total'), 'trial')} of ${side} solutions`;
  };
  return agreements.length > 0 ? [`The judge agreed on ${share('right')}, and on ${share('wrong')}.`] : [];
}

/** A table with a row for each solution and a column for each check. */
function renderMatrix({ suite, test, rows }: TestValidation): string {
  const names = [...new Set(rows.flatMap(({ checks }) => checks.map(({ name }) => name)))];
  const cells = rows.map((row) => [
    escapeControls(row.solution),
    EXPECTATIONS[row.expected],
    formatScore(row.score),
    ...names.map((name) => mark(row, name)),
    styled('dim', row.trial),
  ]);
  const grid = tableWithHeader(
    ['solution', 'is', 'score', ...names.map((_, index) => String(index + 1)), 'trial'],
    cells,
  );
  const legend = names.map((name, index) => styled('dim', `${index + 1} ${oneLine(name)}`));
  return `${styled('bold', escapeControls(`${suite}/${test}`))}\n${indent([grid, ...legend].join('\n'), 2)}`;
}

function mark({ checks }: SolutionRow, name: string): string {
  const score = checks.find((check) => check.name === name)?.score;
  if (score === undefined) return '·';
  return score === 1 ? styled('green', '✓') : score === 0 ? styled('red', '✗') : styled('yellow', '◐');
}
