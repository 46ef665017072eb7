import type { Standing, Standings } from '@evalfarm/api';
import { formatRank } from '@evalfarm/api/format';
import {
  describeMarks,
  formatCost,
  formatInterval,
  formatScore,
  plural,
  shortList,
  targetName,
} from '@evalfarm/shared';
import { styled, tableWithHeader } from './text.ts';

type Column = [title: string, isShown: boolean, format: (target: Standing) => string];

export function renderStandings(standings: Standings): string {
  const { run, tests, sharedTests, figure, targets } = standings;
  const title = `Each target's latest work on the ${plural(tests, 'test')} of run ${run}`;
  if (targets.length === 0)
    return `${title}\n\nNo run that matches has a score on any of them. A target that did not go through the whole of a race is left out.`;
  const isUneven = targets.some(({ shared, scoredTests }) => shared && scoredTests > sharedTests);
  const all: Column[] = [
    ['rank', true, formatRank],
    ['target', true, (target) => targetName(target) + (target.scripted ? ' (scripted)' : '')],
    [figure, true, ({ score }) => formatScore(score)],
    ['95% interval', true, ({ interval }) => formatInterval(interval)],
    ['tests', true, ({ scoredTests }) => `${scoredTests}/${tests}`],
    ['passed', true, ({ passed, failed }) => `${passed}/${passed + failed}`],
    [`on ${plural(sharedTests, 'shared test')}`, isUneven, ({ shared }) => formatScore(shared?.score ?? null)],
    ['errors', targets.some(({ errors }) => errors > 0), ({ errors }) => String(errors)],
    ['cost', targets.some(({ model }) => model), ({ model, workCostUsd }) => (model ? formatCost(workCostUsd) : '-')],
    [
      'when',
      true,
      ({ oldest, newest }) => [...new Set([oldest, newest].map((date) => date?.slice(0, 10)))].join(' to '),
    ],
    ['from', true, ({ runs }) => shortList(runs, 1)],
  ];
  const columns = all.filter(([, isShown]) => isShown);
  const table = tableWithHeader(
    columns.map(([heading]) => heading),
    targets.map((target) => columns.map(([, , format]) => format(target))),
  );
  return [styled('bold', title), table, notes(standings, isUneven).join('\n')].filter(Boolean).join('\n\n');
}

function notes({ targets, sharedTests, includesChanged }: Standings, isUneven: boolean): string[] {
  const fate = includesChanged ? 'counted all the same' : 'left out';
  return [
    ...targets.flatMap((target) => {
      const { changedTests, changedAgent, unknownDefinitions } = target;
      const parts = [
        changedTests > 0 && `${plural(changedTests, 'test')} with another prompt, checks or limits, ${fate}`,
        changedAgent > 0 && `${plural(changedAgent, 'test')} by an earlier form of the agent, ${fate}`,
        unknownDefinitions > 0 && `${plural(unknownDefinitions, 'test')} imported with no definition to check`,
        describeMarks(target),
      ].filter(Boolean);
      return parts.length > 0 ? `${targetName(target)}: ${parts.join('; ')}.` : [];
    }),
    !includesChanged &&
      targets.some(({ changedTests, changedAgent }) => changedTests + changedAgent > 0) &&
      'Where only the checks changed, "regrade" brings a run up to date. --include-changed counts all such work.',
    isUneven && 'The targets have scores on different tests, so they are ranked only on those that they share.',
    targets.some(({ shared }) => !shared) &&
      (sharedTests > 0
        ? 'A target with no rank has a score on too few of the tests, so its score cannot be compared.'
        : 'No test has a score for every target, so they are not ranked.'),
    targets.some(({ shared }) => shared?.tiedWith.length) &&
      'A rank with a range cannot be told apart from the others in that range, on these tests.',
  ].filter((note) => note !== false);
}
