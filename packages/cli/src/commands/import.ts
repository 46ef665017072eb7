import { type ImportReport, importResults, type SourceOptions } from '@evalfarm/api';
import { oneLine, plural } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printMessage, printResult } from '../output/text.ts';
import { keepHeapSmall } from '../process.ts';

export default async function importCommand(path: string, flags: Flags<SourceOptions>): Promise<void> {
  keepHeapSmall();
  printResult(flags, await importResults(path, flags), render);
  if (process.env.EVALFARM_SERVER && !flags.server)
    printMessage("That was the store on this machine. For the scheduler's, add --server.");
}

function render(report: ImportReport): string {
  const { runs, skipped, completed, received, partial, ignoredColumns, trials, passed, errors, models, tests } = report;
  const name = (ids: string[]): string => (ids.length === 1 ? `run ${ids[0]}` : plural(ids.length, 'run'));
  const counts = `${plural(trials, 'trial')} of ${plural(models, 'model')} on ${plural(tests, 'test')}`;
  return [
    runs.length > 0 && `Imported ${name(runs)}: ${counts}, with ${passed} passed and ${plural(errors, 'error')}.`,
    completed.length > 0 && `That replaces the part of ${name(completed)} that was imported before.`,
    received.length > 0 &&
      "The bundle holds its sender's checks and agents. They run only with --trust, on resume or regrade.",
    ...partial.map(
      ({ run, missing }) =>
        `warning: the file lacks ${plural(missing, 'trial')} of run ${run}. Import a whole export to complete it.`,
    ),
    ignoredColumns.length > 0 &&
      `warning: these columns are unknown, and were not read: ${oneLine(ignoredColumns.join(', '), 400)}`,
    skipped.length > 0 && `The store already has ${name(skipped)}, and nothing was added for that.`,
    ...(report.overridesDiffer ?? []).map(
      (run) =>
        `warning: the overrides of run ${run}, or the tests that it sets aside, differ between the file and the store. To take the file's, run "evalfarm delete ${run}" and import again. That loses whatever only the store has of the run.`,
    ),
  ]
    .filter(Boolean)
    .join('\n');
}
