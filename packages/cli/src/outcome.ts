import type { GateFinding, Results, RunSummary } from '@evalfarm/scheduler';
import { DEFAULT_PREFIX, shellQuote } from '@evalfarm/shared';
import { EXIT } from './exit-codes.ts';
import type { Gates } from './gates.ts';
import {
  type CommonOptions,
  DEFAULT_STORE,
  type GateOptions,
  type ServerOptions,
  type SweepOptions,
} from './options.ts';
import { renderGates } from './view/gate.ts';
import { howToFinish, renderReport } from './view/report.ts';
import { printResult, tell } from './view/text.ts';

export interface ReportOptions extends CommonOptions, SweepOptions, ServerOptions, GateOptions {
  k?: number[];
  all?: boolean;
  by?: string;
  /** These two are for ai-eval. */
  apply?: boolean;
  cwd?: string;
}

/** What a command adds to a run's report. */
export interface Additions {
  gates?: Gates;
  /** A `code` takes the place of the one for trials with no score. */
  more?(): Promise<{ fields: object; text: string; code?: number }>;
}

/** Ends a command that ran trials, and gives its exit code. */
export async function printOutcome(
  results: Results,
  id: string,
  options: ReportOptions,
  additions: Additions,
): Promise<number> {
  const run = await results.run(id);
  const patches: Additions['more'] = async () =>
    (await import('./ai-eval/outcome.ts')).patchReport(results, run, options, resumeCommand(id, options));
  const { summary, code } = await printReport(
    results,
    id,
    options,
    run.origin.project ? { ...additions, more: patches } : additions,
  );
  if (summary.pending + summary.cancelled > 0 && (options.json || !process.stdout.isTTY))
    tell(howToFinish(summary, resumeCommand(id, options)));
  return code;
}

export async function printReport(
  results: Results,
  id: string,
  options: ReportOptions,
  { gates, more }: Additions,
): Promise<{ summary: RunSummary; code: number }> {
  const { json, k, by } = options;
  const [run, summary] = [await results.run(id), await results.summary(id, k)];
  const findings = (await gates?.judge(results, summary)) ?? [];
  const breakdown = by === undefined ? undefined : { by, rows: await results.breakdown(id, by) };
  const problems = json || breakdown ? [] : await results.problems(id);
  const added = await more?.();
  const fields = {
    ...summary,
    breakdown: breakdown?.rows,
    gates: findings.length > 0 ? findings : undefined,
    ...added?.fields,
  };
  const extras = [added?.text ?? '', renderGates(findings)];
  printResult(options, fields, () =>
    renderReport({ ...options, run, summary, problems, breakdown, extras, resume: resumeCommand(id, options) }),
  );
  return { summary, code: exitCodeOf(summary, findings, added?.code) };
}

function exitCodeOf({ total, passed, failed }: RunSummary, findings: GateFinding[], own: number | undefined): number {
  if (own) return own;
  if (findings.some(({ verdict }) => verdict === 'fail')) return EXIT.gateFailed;
  if (own !== undefined) return own;
  return passed + failed < total || findings.some(({ verdict }) => verdict === 'unknown') ? EXIT.unscored : EXIT.ok;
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
