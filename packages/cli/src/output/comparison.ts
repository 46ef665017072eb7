import type { Comparison, OverallComparison, PairComparison, RegradeReport } from '@evalfarm/api';
import { formatDifference, formatScore, oneLine, plural, targetName } from '@evalfarm/shared';
import { indent, styled, tableWithHeader } from './text.ts';

const SHOWN = 30;

function capped(lines: string[]): string[] {
  return lines.length > SHOWN
    ? [...lines.slice(0, SHOWN), `… and ${lines.length - SHOWN} more; --json has them all`]
    : lines;
}

/** `sides` are the names that the user gave for a and b. */
export function renderComparison({ pairs, unpaired, overall }: Comparison, sides: [string, string]): string {
  const alone = unpaired.length > 0 ? [`On one side only: ${oneLine(unpaired.map(targetName).join(', '), 400)}`] : [];
  const together = overall
    ? [`${styled('bold', `Over all ${plural(pairs.length, overall.across)}`)}\n${indent(verdict(overall), 2)}`]
    : [];
  return [
    `a is ${oneLine(sides[0])}, and b is ${oneLine(sides[1])}.`,
    ...pairs.map(renderPair),
    ...together,
    ...alone,
  ].join('\n\n');
}

function renderPair(pair: PairComparison): string {
  const { a, b, changed, agentChanges, leftOut, sharedTrials, raced, overridden, setAside } = pair;
  const title = targetName(a) === targetName(b) ? targetName(a) : `${targetName(a)} against ${targetName(b)}`;
  const lines = [
    sharedTrials && pair.tests === 0 ? 'No test has different trials on the two sides.' : verdict(pair),
    sharedTrials &&
      `Both sides hold the same ${plural(sharedTrials, 'trial')}, by --reuse. In the scores above, each counts on one side only, so they are not the runs' whole scores. The checks below count them on both.`,
    raced &&
      styled(
        'yellow',
        'A race chose these trials by their scores, so the difference may be too large, and p too small.',
      ),
    leftOut.length > 0 && `Left out, with no score on a side: ${oneLine(leftOut.join(', '), 300)}`,
    setAside && `Left out, since a side has set them aside: ${oneLine(setAside.join(', '), 300)}`,
    overridden && styled('yellow', `Overridden: ${plural(overridden.a, 'trial')} of a, and ${overridden.b} of b.`),
    flipTable(pair),
    agentChanges.length > 0 && styled('yellow', `Not the same on both sides: ${oneLine(agentChanges.join('; '), 400)}`),
    changed.length > 0 && styled('yellow', 'These tests are not the same on both sides:'),
    ...capped(changed.map(({ test, changes }) => `  ${oneLine(test)}: ${changes.join('; ')}`)),
  ];
  return `${styled('bold', title)}\n${indent(lines.filter(Boolean).join('\n'), 2)}`;
}

function verdict({ a, b, tests, difference, interval, p, better }: PairComparison | OverallComparison): string {
  if (difference === null || !interval || p === null) return 'No test has a score on both sides.';
  return [
    `a ${formatScore(a.score)}, b ${formatScore(b.score)} on ${plural(tests, 'test')}: ${formatDifference(difference)} (95% interval ${interval.map(formatDifference).join(' to ')}, p = ${p.toPrecision(2)})`,
    better ? `${better} is better.` : 'The difference could be chance.',
  ].join('\n');
}

function flipTable({ flips }: PairComparison, titles = ['a', 'b']): string {
  if (flips.length === 0) return '';
  const rows = flips
    .slice(0, SHOWN)
    .map(({ test, check, a, b }) => [
      oneLine(`${test}: ${check}`, 100),
      `${a.passed}/${a.scored}`,
      `${b.passed}/${b.scored}`,
      (b.passed / b.scored < a.passed / a.scored ? b.failedIn : a.failedIn) ?? '',
    ]);
  const more = flips.length > SHOWN ? `\n… and ${flips.length - SHOWN} more; --json has them all` : '';
  return tableWithHeader(['check that flipped', ...titles, 'a trial that fails it'], rows) + more;
}

/** What a regrade changed and left out. Empty for any other run. */
export function renderRegrade(report: RegradeReport): string {
  const { changes, leftOut = [], unfinished = 0 } = report;
  if (!changes) return '';
  return [
    renderChanges(changes, report),
    ...leftOut.map(({ test, reason }) => `${oneLine(test)} is left out: ${reason.replace(/\.$/, '')}.`),
    ...(unfinished > 0 ? [`Left out, as pending or cancelled: ${plural(unfinished, 'trial')}.`] : []),
  ].join('\n');
}

function renderChanges(
  pairs: PairComparison[],
  { scoresGained: gained = 0, scoresLost: lost = 0, overridesNotTaken }: RegradeReport,
): string {
  const changes = pairs
    .filter(({ flips, difference }) => flips.length > 0 || difference)
    .map((pair) => {
      const line = `${targetName(pair.b)}: from ${formatScore(pair.a.score)} to ${formatScore(pair.b.score)}`;
      return [line, indent(flipTable(pair, ['before', 'now']), 2)].filter(Boolean).join('\n');
    });
  if (gained > 0) changes.push(`From an error to a score: ${plural(gained, 'trial')}.`);
  if (lost > 0) changes.push(`From a score to an error: ${plural(lost, 'trial')}.`);
  const basis = overridesNotTaken ? ', going by the original verdicts of all tests' : '';
  return changes.length > 0
    ? [styled('bold', `What changed${basis}`), ...changes].join('\n')
    : `No score changed${basis}.`;
}
