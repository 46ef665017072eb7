import type { Comparison } from '../compare.ts';
import { runDriver } from '../driver.ts';
import type { CheckContext, ExecResult } from '../types.ts';

export type Shell = Pick<CheckContext, 'exec'>;

export interface Batch<Output> {
  /** The outputs of the first inputs, as far as the program got. */
  outputs: Output[];
  result: ExecResult;
}

/** A way to run the agent's code on many inputs at once. `Expected` is what an oracle may give for one input. */
export interface Program<Input, Output, Expected = Output> {
  run(shell: Shell, inputs: Input[], timeoutMs: number): Promise<Batch<Output>>;
  /** The comparison for a check that has none of its own. */
  compare(actual: Output, expected: Expected): Comparison;
}

/** The order of a Python set must be the same in a regrade. */
export const REPEATABLE_ENV = { PYTHONHASHSEED: '0' };

/** Runs a driver that gets `request` as JSON on stdin, and reports `[index, output]` for each input. */
export async function runBatch<Output>(
  shell: Shell,
  words: string[],
  request: unknown,
  timeoutMs: number,
): Promise<Batch<Output>> {
  const options = { stdin: JSON.stringify(request), env: REPEATABLE_ENV, timeoutMs };
  const { reports, result } = await runDriver<[number, Output]>(shell, (mark) => [...words, mark], options);
  return { outputs: untilGap(reports), result };
}

/** A long output is cut, which leaves a gap. The inputs after it are run again. */
export function untilGap<Output>(reports: [index: number, output: Output][]): Output[] {
  const gap = reports.findIndex(([index], position) => index !== position);
  return reports.slice(0, gap < 0 ? undefined : gap).map(([, output]) => output);
}
