import { lastLine, shellQuote, tryJson } from '@evalfarm/shared/text';
import type { CheckContext, ExecOptions, ExecResult, Verdict } from './types.ts';

const MARK_START = 'evalfarm-report-';

export function newMark(): string {
  return MARK_START + crypto.randomUUID();
}

/** Removes the random marks from a driver's output before it is stored, so that equal outputs compare equal. */
export function withoutMarks(stdout: string): string {
  return stdout.replace(new RegExp(`^${MARK_START}[\\da-f-]{36}`, 'gm'), '');
}

/**
 * Runs a driver, which is a helper program of evalfarm's, in the container. The driver is given a random mark, and
 * reports JSON on lines that start with that mark.
 */
export async function runDriver<Report>(
  { exec }: Pick<CheckContext, 'exec'>,
  words: (mark: string) => string[],
  options: ExecOptions,
): Promise<{ reports: Report[]; result: ExecResult }> {
  const mark = newMark();
  const result = await exec(`exec ${words(mark).map(shellQuote).join(' ')}`, options);
  const marked = result.stdout.split('\n').filter((line) => line.startsWith(mark));
  const reports = marked.map((line) => tryJson(line.slice(mark.length)) as Report | undefined);
  return { reports: reports.filter((report) => report != null), result };
}

/**
 * Tells the worker that the test itself is broken, and why. The agent escapes its 0 by this, so use it only for what is
 * seen before any of the agent's code has run.
 */
export function notAScore(cause: string): Verdict {
  return cause as unknown as Verdict;
}

export function whyUnfinished({ timedOut, exitCode, stderr }: ExecResult): string {
  const lastWords = lastLine(stderr).slice(0, 200);
  return timedOut ? 'timed out' : `the process exited early with ${exitCode}${lastWords ? `: ${lastWords}` : ''}`;
}
