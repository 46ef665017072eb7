import type { TrialDetail } from '@evalfarm/api';
import { type CheckResult, formatScore, isOverridden, oneLine, targetName } from '@evalfarm/shared';
import { alignChecks } from '@evalfarm/shared/finding-display';
import { tableWithHeader } from './text.ts';

const COLUMN_CHARS = 50;

function describeScore({ score, status, original, setAside }: TrialDetail): string {
  const marks = [original && `overridden from ${formatScore(original.score)}`, setAside && 'set aside'];
  return [score === null ? status : formatScore(score), ...marks].filter(Boolean).join(', ');
}

/** The reason of an overridden check says that it is. */
function describe(check: CheckResult | undefined, trial: TrialDetail): string {
  if (!check) return '-';
  if (check.score === 1) return isOverridden(trial, check.name) ? 'passed, overridden' : 'passed';
  return oneLine(
    [check.score > 0 ? formatScore(check.score) : 'failed', check.reason ?? []].flat().join(': '),
    COLUMN_CHARS,
  );
}

/** The figures and the checks of two trials, in a column for each. */
export function renderPair(a: TrialDetail, b: TrialDetail): string {
  const row = (title: string, cell: (trial: TrialDetail) => string): string[] => [title, cell(a), cell(b)];
  return tableWithHeader(
    ['', a.trial, b.trial],
    [
      row('Test', ({ test }) => oneLine(test, COLUMN_CHARS)),
      row('Target', (trial) => oneLine(targetName(trial), COLUMN_CHARS)),
      row('Score', describeScore),
      row('Ended', ({ ended }) => ended ?? '-'),
      row('Turns', ({ turns }) => String(turns ?? '-')),
      ...alignChecks(a.checks, b.checks).map(({ name, sides, differs }) => [
        `${differs ? '≠' : ' '} ${oneLine(name, COLUMN_CHARS)}`,
        describe(sides[0], a),
        describe(sides[1], b),
      ]),
    ],
  );
}
