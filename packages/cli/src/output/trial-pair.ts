import type { TrialDetail } from '@evalfarm/api';
import { type CheckResult, formatScore, oneLine, targetName } from '@evalfarm/shared';
import { alignChecks } from '@evalfarm/shared/finding-display';
import { tableWithHeader } from './text.ts';

const COLUMN_CHARS = 50;

function describe(check: CheckResult | undefined): string {
  if (!check) return '-';
  if (check.score === 1) return 'passed';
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
      row('Score', ({ score, status }) => (score === null ? status : formatScore(score))),
      row('Ended', ({ ended }) => ended ?? '-'),
      row('Turns', ({ turns }) => String(turns ?? '-')),
      ...alignChecks(a.checks, b.checks).map(({ name, sides, differs }) => [
        `${differs ? '≠' : ' '} ${oneLine(name, COLUMN_CHARS)}`,
        ...sides.map(describe),
      ]),
    ],
  );
}
