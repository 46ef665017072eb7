import { exitCodeOf, type FarmOptions, openResults, type RegradeReport, type RunReport } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import { type CommandFor, finishStep } from '@evalfarm/api/format';
import { DEFAULT_PREFIX, shellQuote } from '@evalfarm/shared';
import { type Flags, sourceFlag } from './options.ts';
import { renderRegrade } from './output/comparison.ts';
import { renderPatches } from './output/patches.ts';
import { describeRun, renderGates, renderReport, renderStep, serverHints } from './output/report.ts';
import { printMessage, printResult } from './output/text.ts';

type ReportFlags = Flags<
  FarmOptions & {
    minScore?: number;
    baseline?: string;
    notify?: string | false;
    k?: number[];
    by?: string;
    all?: boolean;
    apply?: boolean;
    project?: string;
  }
>;

/** Prints a run's report, and returns the exit code. */
export async function printReport(report: RunReport & RegradeReport, flags: ReportFlags): Promise<number> {
  const text = flags.json ? '' : await render(report, flags);
  printResult(flags, report, () => text);
  return flags.detach ? EXIT.ok : exitCodeOf(report);
}

/**
 * Like `printReport`, after running trials.
 * If stdout is JSON or is redirected, stderr also says how to finish the run.
 */
export async function printReportAfterRun(report: RunReport & RegradeReport, flags: ReportFlags): Promise<number> {
  const code = await printReport(report, flags);
  const finish = !flags.detach && finishStep(report, false, commandsWith(flags));
  if (finish && (flags.json || !process.stdout.isTTY)) printMessage(renderStep(finish));
  return code;
}

async function render(report: RunReport & RegradeReport, flags: ReportFlags): Promise<string> {
  const { by, k, all, server, detach } = flags;
  using results = openResults(flags);
  const run = await results.run(report.run);
  if (server && detach) return `${describeRun(run, report.total)}\n${serverHints(run.id, server)}`;
  const commandFor = commandsWith(flags);
  const status = report.pending > 0 && (await results.status(run.id));
  const isRunning = status && status.run !== null && status.state === 'running';
  const breakdown = by === undefined ? undefined : { by, rows: report.breakdown ?? [] };
  const problems = breakdown && report.errors === 0 ? [] : await results.problems(run.id);
  const extras = [
    renderRegrade(report),
    renderPatches(report, flags, commandFor('resume', run.id)),
    renderGates(report.gates ?? []),
  ];
  return renderReport({ run, summary: report, problems, breakdown, extras, commandFor, isRunning, k, all });
}

function commandsWith(flags: ReportFlags): CommandFor {
  return (name, run) => commandForRun(name, run, flags);
}

function commandForRun(
  name: string,
  id: string,
  { store, concurrency, imageCache, minScore, baseline, notify, server, redis, prefix = DEFAULT_PREFIX }: ReportFlags,
): string {
  const flags = [
    sourceFlag({ server, store }),
    concurrency && `--concurrency ${concurrency}`,
    imageCache && `--image-cache ${shellQuote(imageCache)}`,
    // The URL may hold a password.
    redis && '--redis <its URL>',
    redis && prefix !== DEFAULT_PREFIX && `--prefix ${prefix}`,
    // A run does not keep its gates for `resume`.
    name === 'resume' && minScore !== undefined && `--min-score ${minScore}`,
    name === 'resume' && baseline && `--baseline ${shellQuote(baseline)}`,
    // Nor does it keep its webhook, whose URL is a secret.
    name === 'resume' && notify && notify !== process.env.EVALFARM_NOTIFY && '--notify <its URL>',
  ];
  return ['evalfarm', name, id, ...flags].filter(Boolean).join(' ');
}
