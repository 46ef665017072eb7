import { type ReportOptions, report, trend } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import type { Flags } from '../options.ts';
import { printMessage, printResult } from '../output/text.ts';
import { renderTrend } from '../output/trend.ts';
import { printReport } from '../print-report.ts';

export default async function reportCommand(
  run: string | undefined,
  flags: Flags<ReportOptions & { trend?: boolean; all?: boolean }>,
): Promise<number> {
  if (!flags.trend) return printReport(await report({ ...flags, run, onMessage: printMessage }), flags);
  printResult(flags, await trend({ ...flags, run }), ({ targets }) => renderTrend(targets, flags.all));
  return EXIT.ok;
}
