import type { Results, RunSummary } from '@evalfarm/scheduler';
import { DEFAULT_PREFIX, shellQuote } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import { type CommonOptions, DEFAULT_STORE, type ServerOptions, type SweepOptions } from '../options.ts';
import { openResults } from '../places.ts';
import { howToFinish, renderReport } from '../view/report.ts';
import { printResult, tell } from '../view/text.ts';

export interface ReportOptions extends CommonOptions, SweepOptions, ServerOptions {
  k?: number[];
  all?: boolean;
}

export default async function report(id: string | undefined, options: ReportOptions): Promise<number> {
  using place = openResults(options);
  return exitCodeOf(await printReport(place.results, id, options));
}

function exitCodeOf({ total, passed, failed }: RunSummary): number {
  return passed + failed < total ? EXIT.unscored : EXIT.ok;
}

/** Ends a command that ran trials. */
export async function printOutcome(results: Results, id: string, options: ReportOptions): Promise<number> {
  const summary = await printReport(results, id, options);
  if (summary.pending + summary.cancelled > 0 && (options.json || !process.stdout.isTTY))
    tell(howToFinish(summary, resumeCommand(id, options)));
  return exitCodeOf(summary);
}

function resumeCommand(
  id: string,
  { store, concurrency, server, redis, prefix = DEFAULT_PREFIX }: ReportOptions,
): string {
  const flags = [
    server ? `--server ${shellQuote(server)}` : store !== DEFAULT_STORE && `--store ${shellQuote(store)}`,
    concurrency && `--concurrency ${concurrency}`,
    // The URL may hold a password.
    redis && '--redis <its URL>',
    redis && prefix !== DEFAULT_PREFIX && `--prefix ${prefix}`,
  ];
  return ['evalfarm resume', id, ...flags].filter(Boolean).join(' ');
}

async function printReport(results: Results, id: string | undefined, options: ReportOptions): Promise<RunSummary> {
  const run = await results.run(id);
  const summary = await results.summary(run.id, options.k);
  const problems = options.json ? [] : await results.problems(run.id);
  const resume = resumeCommand(run.id, options);
  printResult(options, summary, () => renderReport({ ...options, run, summary, resume, problems }));
  return summary;
}
