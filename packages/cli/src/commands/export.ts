import { type ExportRunOptions, exportRun, UserError } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import type { Flags } from '../options.ts';
import { printMessage, printResult } from '../output/text.ts';
import { abortOnStopSignals } from '../process.ts';

export default async function exportCommand(
  run: string | undefined,
  flags: Flags<Omit<ExportRunOptions, 'out'> & { out?: string }>,
): Promise<number> {
  const { out, json } = flags;
  if (out !== undefined) {
    using stop = abortOnStopSignals();
    const written = await exportRun({ ...flags, run, out, onMessage: printMessage, signal: stop.signal });
    printResult(flags, { ...written, out }, () => `Wrote run ${written.run} to ${out}, as ${written.format}`);
    return EXIT.ok;
  }
  if (json) throw new UserError('--json prints one JSON value, which an export is not. Add --out, or drop --json.');
  await exportRun({ ...flags, run, out: process.stdout, onMessage: printMessage }).catch((error) => {
    if (error.code !== 'EPIPE') throw error;
  });
  return EXIT.ok;
}
