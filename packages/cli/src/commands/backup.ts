import { type BackupOptions, backup } from '@evalfarm/api';
import { formatBytes } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printResult } from '../output/text.ts';
import { abortOnStopSignals } from '../process.ts';

export default async function backupCommand(file: string, flags: Flags<BackupOptions>): Promise<void> {
  using stop = abortOnStopSignals();
  const written = await backup(file, { ...flags, signal: stop.signal });
  const source = flags.server ? "the scheduler's store" : 'the store';
  printResult(flags, written, () => `Wrote a backup of ${source} to ${file} (${formatBytes(written.bytes)})`);
}
