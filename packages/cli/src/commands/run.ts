import { dryRun, type RunOptions, readSweep, run } from '@evalfarm/api';
import { DEFAULT_STORE, EXIT } from '@evalfarm/api/defaults';
import type { Flags } from '../options.ts';
import { renderDryRun } from '../output/dry-run.ts';
import { printMessage, printResult } from '../output/text.ts';
import { printReportAfterRun } from '../print-report.ts';
import { keepHeapSmall } from '../process.ts';
import { TerminalProgress } from '../terminal-progress.ts';

export default async function runCommand(
  suites: string[],
  { file, ...given }: Flags<RunOptions & { file?: string; dryRun?: boolean }>,
): Promise<number> {
  keepHeapSmall();
  // The file is read here, since the progress and the report also need to know its server or store.
  const sweep = file === undefined ? { suites } : readSweep({ ...given, suites, file, onMessage: printMessage });
  const merged = { ...given, ...sweep };
  const flags = { ...merged, store: merged.store ?? DEFAULT_STORE };
  using progress = new TerminalProgress(flags);
  const options = { ...flags, ...progress.options };
  if (!flags.dryRun) return await printReportAfterRun(await run(options), flags);
  printResult(flags, await dryRun(options), renderDryRun);
  return EXIT.ok;
}
