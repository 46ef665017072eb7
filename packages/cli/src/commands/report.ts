import { findRun, problemsOf, type RunSummary, Store, summarize } from '@evalfarm/scheduler';
import { shellQuote } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import { type CommonOptions, DEFAULT_STORE, type SweepOptions } from '../options.ts';
import { howToFinish, renderReport } from '../view/report.ts';
import { printResult, tell } from '../view/text.ts';

interface Options extends CommonOptions, SweepOptions {
  k?: number[];
  all?: boolean;
}

export default function report(id: string | undefined, options: Options): number {
  using store = Store.open(options.store);
  return exitCodeOf(printReport(store, id, options));
}

function exitCodeOf({ total, passed, failed }: RunSummary): number {
  return passed + failed < total ? EXIT.unscored : EXIT.ok;
}

/** Ends a command that ran trials. */
export function printOutcome(store: Store, id: string, options: Options): number {
  const summary = printReport(store, id, options);
  if (summary.pending > 0 && (options.json || !process.stdout.isTTY))
    tell(howToFinish(summary, resumeCommand(id, options)));
  return exitCodeOf(summary);
}

function resumeCommand(id: string, { store, concurrency }: Options): string {
  const flags = [
    store !== DEFAULT_STORE && `--store ${shellQuote(store)}`,
    concurrency && `--concurrency ${concurrency}`,
  ];
  return ['evalfarm resume', id, ...flags].filter(Boolean).join(' ');
}

function printReport(store: Store, id: string | undefined, options: Options): RunSummary {
  const run = findRun(store, id);
  const summary = summarize(store, run, options.k);
  const resume = resumeCommand(run.id, options);
  printResult(options, summary, () =>
    renderReport({ ...options, run, summary, resume, problems: problemsOf(store, run) }),
  );
  return summary;
}
