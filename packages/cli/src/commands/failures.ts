import { type FailureCause, type Failures, type FailuresOptions, failures } from '@evalfarm/api';
import { oneLine, plural, shortList } from '@evalfarm/shared';
import { causeTitle } from '@evalfarm/shared/finding-display';
import type { Flags } from '../options.ts';
import { indent, printResult, styled, table } from '../output/text.ts';

const SHOWN_TARGETS = 5;

export default async function failuresCommand(
  run: string | undefined,
  flags: Flags<FailuresOptions & { all?: boolean }>,
): Promise<void> {
  const limit = flags.all ? Number.MAX_SAFE_INTEGER : flags.limit;
  printResult(flags, await failures({ ...flags, run, limit }), render);
}

function render({ run, trials, totalCauses, causes }: Failures): string {
  if (trials === 0) return `Run ${run}: no matching trial failed or ended in an error.`;
  const more = totalCauses > causes.length ? ` To list the other ${totalCauses - causes.length}, add --all.` : '';
  const total = `Run ${run}: ${plural(totalCauses, 'cause')} in ${plural(trials, 'trial')} that failed or ended in an error.`;
  return [...causes.map(renderCause), total + more].join('\n\n');
}

function renderCause(cause: FailureCause): string {
  const { trials, tests, targets, checks, moreChecks, examples } = cause;
  const counts = targets.map((one) => `${oneLine(one.target)} (${one.trials})`);
  const named = checks.map((name) => oneLine(name, 60)).join(', ') + (moreChecks > 0 ? ` and ${moreChecks} more` : '');
  const rows = [
    ['targets', shortList(counts, SHOWN_TARGETS)],
    ...(checks.length > 0 ? [['checks', named]] : []),
    ...examples.map(({ trial, test, message }, index) => [
      index === 0 ? 'examples' : '',
      `${trial}  ${oneLine(test, 60)}  ${oneLine(message, 100)}`,
    ]),
  ];
  const details = table(rows.map(([title = '', text = '']) => [styled('dim', title), text]));
  return `${plural(trials, 'trial')} of ${plural(tests, 'test')}  ${styled('bold', causeTitle(cause))}\n${indent(details, 2)}`;
}
