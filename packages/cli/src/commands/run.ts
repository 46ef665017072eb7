import { type DryRun, dryRun, type RunOptions, readSweep, run } from '@evalfarm/api';
import { DEFAULT_STORE, EXIT } from '@evalfarm/api/defaults';
import { formatCost, plural, targetName } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printMessage, printResult, tableWithHeader } from '../output/text.ts';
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

function renderDryRun({ tests, repeats, total, costUsd, targets }: DryRun): string {
  const rows = targets.map((target) => [
    targetName(target),
    String(target.trials),
    formatCost(target.costUsd),
    estimateBasis(target),
  ]);
  return [
    `Would run ${plural(total, 'trial')}: ${plural(tests.length, 'test')}, ${plural(targets.length, 'target')}, ${plural(repeats, 'repeat')}`,
    tableWithHeader(['target', 'trials', 'estimate', 'going by'], rows),
    `Estimated cost: ${formatCost(costUsd)}`,
  ].join('\n\n');
}

function estimateBasis({ model, knownTests, tests, scripted }: DryRun['targets'][number]): string {
  if (model === null) return 'calls no model';
  return knownTests === 0
    ? 'no earlier run'
    : `earlier ${scripted ? 'scripted ' : ''}runs of ${knownTests} of ${plural(tests, 'test')}`;
}
