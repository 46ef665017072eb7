import { allOf, type Comparison, type ExecResult, verdict } from 'evalfarm';

/** Text with a line ending after each line. */
export function lines(...texts: string[]): string {
  return texts.map((text) => `${text}\n`).join('');
}

/** A path that no other check has used, so that nothing left by one can pass another. */
export function scratchPath(): string {
  return `/tmp/${crypto.randomUUID()}`;
}

/** The command explained itself on stderr, printed nothing else, and exited with this status. */
export function refused(result: ExecResult, status: number, what: string): Comparison {
  return allOf(
    verdict(result.exitCode === status, `${what}: expected exit ${status}, got ${result.exitCode}`),
    verdict(result.stderr.trim() !== '', `${what}: no message on stderr`),
    verdict(!/^Traceback |^\s+at .*:\d+:\d+/m.test(result.stderr), `${what}: a stack trace in place of a message`),
    verdict(result.stdout.trim() === '', `${what}: printed on stdout`),
  );
}
