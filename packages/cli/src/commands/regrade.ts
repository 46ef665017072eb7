import { type RegradeOptions, regrade } from '@evalfarm/api';
import type { Flags } from '../options.ts';
import { printReportAfterRun } from '../print-report.ts';
import { keepHeapSmall } from '../process.ts';
import { TerminalProgress } from '../terminal-progress.ts';

export default async function regradeCommand(run: string | undefined, flags: Flags<RegradeOptions>): Promise<number> {
  keepHeapSmall();
  using progress = new TerminalProgress({ server: flags.server });
  return await printReportAfterRun(await regrade({ ...flags, run, ...progress.options }), flags);
}
