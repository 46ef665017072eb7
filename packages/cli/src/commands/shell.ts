import { type ShellOptions, shell, UserError } from '@evalfarm/api';
import type { Flags } from '../options.ts';
import { printMessage } from '../output/text.ts';
import { onStopSignals } from '../process.ts';

/** As a shell reports a program that Ctrl-C has ended. */
const INTERRUPTED = 130;

export default async function shellCommand(
  subject: string,
  exec: string[],
  flags: Flags<ShellOptions>,
): Promise<number> {
  if (flags.json) throw new UserError('shell has no --json: its output is that of the container.');
  const stopped = new AbortController();
  using _signals = onStopSignals((count) => (count > 1 ? process.exit(INTERRUPTED) : stopped.abort()));
  const { stdin, stdout, stderr } = process;
  const { signal } = stopped;
  return await shell(subject, { ...flags, exec, stdin, stdout, stderr, signal, onMessage: printMessage }).catch(
    (error) => (signal.aborted ? INTERRUPTED : Promise.reject(error)),
  );
}
