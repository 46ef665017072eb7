import type {
  BreakdownRow,
  GateResult,
  Results,
  Run,
  RunSummary,
  Standings,
  StandingsQuery,
  TargetTrend,
} from '@evalfarm/results';
import { CONFIG_FILE, loadConfig, messageOf, plural } from '@evalfarm/shared';
import type { PatchReport } from './ai-eval/patches.ts';
import { checkOptions } from './check-options.ts';
import { EXIT } from './defaults.ts';
import { Gates } from './gates.ts';
import { openResults } from './open-results.ts';
import { cwdOf, type GateOptions, type MessageOptions, type RunSelection, type SourceOptions } from './options.ts';
import { repriceWork } from './reprice.ts';

export interface ReportOptions extends SourceOptions, RunSelection, GateOptions, MessageOptions {
  /** The k of pass@k and pass^k. */
  k?: number[];
  /** Adds a breakdown of the scores by `suite`, `tag`, `test`, `check`, `agent` or `model`. */
  by?: string;
}

/** A run's summary, with what the options asked for. A run of ai-eval that was waited for also has its patches. */
export interface RunReport extends RunSummary, Partial<PatchReport> {
  breakdown?: BreakdownRow[];
  gates?: GateResult[];
}

export interface LeaderboardOptions extends SourceOptions, RunSelection, StandingsQuery {}

export async function report(options: ReportOptions = {}): Promise<RunReport> {
  checkOptions('report', options);
  using results = openResults(options);
  const run = await results.run(options.run);
  // A server's store is shared, so one reader's prices get into it only through `reprice`.
  if (!options.server) await applyNewPrices(results, run, options);
  return await buildReport(results, run.id, await Gates.load(run, options), options);
}

/** A broken config, or a store that cannot be written, must not keep anyone from a report. */
async function applyNewPrices(results: Results, run: Run, options: ReportOptions): Promise<void> {
  try {
    for (const one of (await repriceWork(results, run, loadConfig(cwdOf(options)))).runs)
      options.onMessage?.(
        `Filled in the costs of ${plural(one.trials, 'trial')} of run ${one.run}, from ${CONFIG_FILE}.`,
      );
  } catch (error) {
    options.onMessage?.(`No unknown cost was filled in: ${messageOf(error)}`);
  }
}

/** Returns each target's scores from run to run. Given a run, it covers only that run's targets, up to that run. */
export async function trend(options: SourceOptions & RunSelection = {}): Promise<{ targets: TargetTrend[] }> {
  checkOptions('trend', options);
  using results = openResults(options);
  return { targets: await results.trend(options.run) };
}

/** Ranks every target in the store by its latest work on the tests of one run. `name` and `labels` say which runs count. */
export async function leaderboard(options: LeaderboardOptions = {}): Promise<Standings> {
  checkOptions('leaderboard', options);
  const { run, name, labels, includeChanged } = options;
  using results = openResults(options);
  return await results.standings(run, { name, labels, includeChanged });
}

export async function buildReport(
  results: Results,
  run: string,
  gates: Gates | undefined,
  { k, by }: Pick<ReportOptions, 'k' | 'by'> = {},
): Promise<RunReport> {
  const summary = await results.summary(run, k);
  const gateResults = (await gates?.evaluate(results, summary)) ?? [];
  return {
    ...summary,
    ...(by !== undefined && { breakdown: await results.breakdown(run, by) }),
    ...(gateResults.length > 0 && { gates: gateResults }),
  };
}

/** The exit code with which the command line ends after this report. */
export function exitCodeOf({
  total,
  unneeded = 0,
  passed,
  failed,
  gates = [],
  patches,
  best,
  refusal,
}: RunReport): number {
  if (refusal) return EXIT.badInput;
  if (gates.some(({ verdict }) => verdict === 'fail')) return EXIT.gateFailed;
  // For ai-eval one passing patch is enough, whatever became of the other trials.
  if (patches) return patches.some((patch) => patch.trial === best && patch.passed) ? EXIT.ok : EXIT.gateFailed;
  return passed + failed + unneeded < total || gates.some(({ verdict }) => verdict === 'unknown')
    ? EXIT.unscored
    : EXIT.ok;
}
