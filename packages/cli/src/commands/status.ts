import { findRun, type RunStatus, runStatus, Store } from '@evalfarm/scheduler';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions } from '../options.ts';
import { formatCost, headed, printResult, targetName, waitLine } from '../view/text.ts';

export default function status(id: string | undefined, options: CommonOptions): number {
  using store = Store.open(options.store);
  printResult(options, runStatus(store, findRun(store, id)), render);
  return EXIT.ok;
}

function render({ run, state, total, pending, running, waits, costUsd, budgetUsd, targets }: RunStatus): string {
  const spend = `cost ${formatCost(costUsd)}${budgetUsd === null ? '' : ` of ${formatCost(budgetUsd)}`}`;
  const rows = targets.map((one) => [
    targetName(one),
    `${one.total - one.pending}/${one.total}`,
    String(one.errors),
    formatCost(one.costUsd),
  ]);
  return [
    `Run ${run} is ${state}: ${total - pending}/${total} done, ${running} running, ${spend}`,
    headed(['target', 'done', 'errors', 'cost'], rows),
    ...waits.map(waitLine),
  ].join('\n');
}
