// A command whose result could not be written must not look as if it succeeded.
import { fstatSync, writeFileSync } from 'node:fs';
import { EXIT } from '@evalfarm/api/defaults';

let failedWrite: Error | undefined;

/** The reader of a pipe, such as head, may leave early, and a terminal may close. Neither is a reason to stop a run. */
function hasReaderLeft({ code }: NodeJS.ErrnoException, { isTTY }: NodeJS.WriteStream): boolean {
  return code === 'EPIPE' || (code === 'EIO' && isTTY);
}

function noteFailure(error: Error | null | undefined): void {
  if (error && !hasReaderLeft(error, process.stdout)) failedWrite ??= error;
}

export function watchOutput(): void {
  const { stdout, stderr } = process;
  stdout.on('error', noteFailure);
  // Progress that cannot be written costs no result.
  stderr.on('error', () => {});
  // After a plain stat of a pipe, Node's next realpath stops early, and a linked package no longer finds its own.
  if (!fstatSync(stdout.fd, { bigint: true }).isFile()) return;
  // Node drops the rest of a write that a nearly full disk takes only a part of. writeFileSync goes on, and so fails.
  stdout._write = (chunk, _encoding, done) => {
    try {
      writeFileSync(stdout.fd, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}

export function exitWhenFlushed(): void {
  // A failed write emits its error a moment after its callback.
  process.stdout.write('', () =>
    setImmediate(() => {
      const mustReport = failedWrite && process.exitCode !== EXIT.badInput;
      if (mustReport) process.exitCode = EXIT.badInput;
      process.stderr.write(mustReport ? `error: the output was not written: ${failedWrite?.message}\n` : '', () =>
        process.exit(),
      );
    }),
  );
}
