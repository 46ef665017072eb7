import type { TargetTrend } from '@evalfarm/api';
import { describeMarks, formatInterval, formatScore, oneLine, plural, targetName } from '@evalfarm/shared';
import { indent, styled, table } from './text.ts';

const BARS = '▁▂▃▄▅▆▇█';
const SHOWN_RUNS = 40;
const SHOWN_TESTS = 15;
const SHOWN_CHANGES = 3;

export function renderTrend(targets: TargetTrend[], all = false): string {
  if (targets.length === 0)
    return 'There are no runs to show. A target that did not go through the whole of a race is left out.';
  const legend =
    'A bar is a run, a dot one with no score, and | another version of the agent.\n"dropped" and "rose" rest on too few trials to be sure.';
  return [...targets.map((target) => renderTarget(target, all)), legend].join('\n\n');
}

function renderTarget(target: TargetTrend, all: boolean): string {
  const { runs, tests, scripted } = target;
  const bars = runs.slice(-SHOWN_RUNS).map(({ score, agentVersion }, index, shown) => {
    const before = shown[index - 1]?.agentVersion;
    const mark = before && agentVersion && before !== agentVersion ? '|' : '';
    return mark + (score === null ? '·' : BARS[Math.round(score * (BARS.length - 1))]);
  });
  const last = runs.findLast(({ score }) => score !== null);
  const latest = last
    ? `latest ${formatScore(last.score)} (${formatInterval(last.interval)}) on ${plural(last.scoredTests, 'test')}, ${last.started.slice(0, 10)}`
    : 'no score';
  const shown = all ? tests : tests.slice(0, SHOWN_TESTS);
  // A scheduler of an earlier version sends no `changes`.
  const rows = shown.map(({ test, verdict, since, before, after, changes = [] }) => [
    styled(verdict === 'regressed' ? 'red' : verdict === 'improved' ? 'green' : 'yellow', verdict),
    oneLine(test, 60),
    since ? `from ${formatScore(before)} to ${formatScore(after)}, since ${since}` : `${formatScore(after)} on average`,
    changes.length > 0 ? `changed too: ${oneLine(changes.join('; '))}` : '',
  ]);
  const lines = [
    `${bars.join('')}  ${plural(runs.length, 'run')}; ${latest}`,
    ...runs
      .filter(({ changes }) => changes?.length)
      .slice(all ? 0 : -SHOWN_CHANGES)
      .map(({ run, changes }) => `Changed in run ${run}: ${oneLine(changes.join('; '), 300)}`),
    ...runs
      .filter(describeMarks)
      .slice(all ? 0 : -SHOWN_CHANGES)
      .map((point) => `In run ${point.run}: ${describeMarks(point)}`),
    table(rows),
    shown.length < tests.length && `… and ${tests.length - shown.length} more: add --all`,
  ];
  return `${styled('bold', targetName(target) + (scripted ? ' (scripted)' : ''))}\n${indent(lines.filter(Boolean).join('\n'), 2)}`;
}
