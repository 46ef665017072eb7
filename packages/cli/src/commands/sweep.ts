import { type ExportSweepOptions, exportSweep } from '@evalfarm/api';
import type { Flags } from '../options.ts';
import { printMessage, printResult } from '../output/text.ts';

export default async function sweepCommand(run: string | undefined, flags: Flags<ExportSweepOptions>): Promise<void> {
  const { text, ...result } = await exportSweep({ ...flags, run });
  // In a terminal, the notes can be read in the file's comments.
  if (flags.out || !process.stdout.isTTY) for (const note of result.notes) printMessage(note);
  printResult(flags, result, () =>
    flags.out ? `Wrote the sweep of run ${result.run} to ${flags.out}` : text.replace(/\n$/, ''),
  );
}
