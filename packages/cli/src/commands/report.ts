import { findRun, problemsOf, type RunSummary, Store, summarize } from '@evalfarm/scheduler';
import { shellQuote } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import { type CommonOptions, DEFAULT_STORE } from '../options.ts';
import { howToFinish, renderReport } from '../view/report.ts';
import { printResult, tell } from '../view/text.ts';

interface Options extends CommonOptions {
  k?: number[];
  all?: boolean;
}

export default function report(id: string | undefined, options: Options): number {
  using store = Store.open(options.store);
  printReport(store, id, options);
  return EXIT.ok;
}

/** Ends a command that ran trials. */
export function printOutcome(store: Store, id: string, options: CommonOptions): number {
  const summary = printReport(store, id, options);
  const { total, passed, failed, pending } = summary;
  if (pending > 0 && (options.json || !process.stdout.isTTY)) tell(howToFinish(summary, resumeCommand(id, options)));
  return passed + failed < total ? EXIT.unscored : EXIT.ok;
}

function resumeCommand(id: string, { store }: CommonOptions): string {
  return `evalfarm resume ${id}${store === DEFAULT_STORE ? '' : ` --store ${shellQuote(store)}`}`;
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
