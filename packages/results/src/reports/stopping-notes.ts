// The words in which every report tells what a stopping rule did.
import { FIRST_REPEATS, formatCost, plural, shortList, targetName } from '@evalfarm/shared';
import type { TargetName } from '../analysis/target-scores.ts';
import type { RaceSummary, Savings } from './stopping.ts';
import type { RunSummary } from './summary.ts';

type Quote = (name: string) => string;

const SHOWN_DROPS = 20;

export function stoppingNotes({ race, stopping, stoppedBy, total, targets }: RunSummary, quote: Quote): string[] {
  const saved = stopping?.savedTrials ? [describeSavings(stopping, total)] : [];
  if (race) return [...raceNotes(race, quote), ...saved];
  if (stoppedBy === 'adaptive-repeats')
    return [
      `Only tests whose first ${FIRST_REPEATS} repeats disagreed got the rest. Scores are weighted to make up for that, but counts of passed trials are not.`,
      ...saved,
    ];
  if (!stopping)
    return stoppedBy ? ['The original run stopped targets early, so a score covers only the trials that it ran.'] : [];
  const stopped = targets.filter((target) => target.partial).length;
  return [
    stopped > 0
      ? `${plural(stopped, 'target')} stopped at an interval no wider than ${stopping.width}. Such a score is an estimate from a random part of the tests.`
      : `No target has reached an interval as narrow as ${stopping.width}.`,
    ...saved,
  ];
}

export function raceHeadline(race: RaceSummary, quote: Quote): string {
  const { result, winners, best, blocks, totalBlocks, targets } = race;
  const left = targets.filter(({ standing }) => standing !== 'dropped');
  const confidence = `${Number((100 * race.confidence).toFixed(4))}% confidence`;
  const after = `after ${blocks} of ${plural(totalBlocks, 'block')}`;
  if (result === 'won')
    return `${best > 1 ? `The best ${best} are ${namesOf(winners, quote)}` : `${namesOf(winners, quote)} won the race`}, at ${confidence}, ${after}.`;
  if (result === 'undecided') return `The race is undecided ${after}, with ${plural(left.length, 'target')} left.`;
  return `The race is a tie: at ${confidence}, these tests cannot tell which ${best > 1 ? `${best} ` : ''}of ${namesOf(left, quote)} ${best > 1 ? 'are' : 'is'} best.`;
}

function raceNotes(race: RaceSummary, quote: Quote): string[] {
  const dropped = race.targets.filter(({ standing }) => standing === 'dropped').sort((a, b) => b.blocks - a.blocks);
  const rest = dropped.length - SHOWN_DROPS;
  return [
    `${raceHeadline(race, quote)} A block is one repeat of one test.`,
    ...(race.mostlyErrors.length > 0
      ? [`Most trials of ${namesOf(race.mostlyErrors, quote)} are errors, which are no evidence in a race.`]
      : []),
    ...dropped
      .slice(0, SHOWN_DROPS)
      .map(
        (one) =>
          `${namesOf([one], quote)} was dropped after ${plural(one.blocks, 'block')}, beaten by ${namesOf(one.beatenBy, quote)}.`,
      ),
    ...(rest > 0 ? [`${plural(rest, 'more target')} went out earlier.`] : []),
    ...(race.savedTrials > 0
      ? [
          'A partial score covers only the trials that ran. It tends to be low for a dropped target, and high for a winner.',
        ]
      : []),
  ];
}

function describeSavings({ savedTrials, savedUsd }: Savings, total: number): string {
  const share = Math.floor((100 * savedTrials) / total);
  return `Stopping early saved ${savedTrials} of ${plural(total, 'trial')} (${share}%)${savedUsd ? `, about ${formatCost(savedUsd)}` : ''}.`;
}

function namesOf(targets: TargetName[], quote: Quote): string {
  return shortList(
    targets.map((target) => quote(targetName(target))),
    10,
  );
}
