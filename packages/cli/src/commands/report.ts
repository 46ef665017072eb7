import { EXIT } from '../exit-codes.ts';
import { Gates } from '../gates.ts';
import { printReport, type ReportOptions } from '../outcome.ts';
import { openResults } from '../places.ts';
import { printResult } from '../view/text.ts';
import { renderTrend } from '../view/trend.ts';

export default async function report(
  id: string | undefined,
  options: ReportOptions & { trend?: boolean },
): Promise<number> {
  using place = openResults(options);
  const { results } = place;
  if (options.trend) {
    printResult(options, { targets: await results.trend(id) }, ({ targets }) => renderTrend(targets, options.all));
    return EXIT.ok;
  }
  const run = await results.run(id);
  return (await printReport(results, run.id, options, { gates: await Gates.of(run, options) })).code;
}
