// The official grader's rules, from the eval script's log to the cases that count as passed and failed.
import { statusesIn } from './logs/index.ts';
import { before, type LogParser, UnreadableLog, withPythonClasses } from './logs/text.ts';

export const START_MARK = '>>>>> Start Test Output';
export const END_MARK = '>>>>> End Test Output';
const EXIT_MARK = '>>>>> Test Exit Code';
const FAILURE_MARKS = ['Patch Apply Failed', 'Reset Failed', 'Tests Errored', 'Tests Timed Out'].map(
  (what) => `>>>>> ${what}`,
);
const EXIT_CODE = withPythonClasses(new RegExp(String.raw`${EXIT_MARK}:\s*(-?\d+)`));
const HEADER = ['#!/bin/bash', 'set -uxo pipefail'];

const PASSING = ['PASSED', 'XFAIL'];
const FAILING = ['FAILED', 'ERROR'];
const NOT_IN_LOG = 'not in the log';

export interface CaseLists {
  failToPass: string[];
  passToPass: string[];
}

export interface ListResult {
  passed: number;
  failures: { id: string; status: string }[];
}

/** `problem` says why the log shows nothing. The instance is then unresolved. */
export type Resolution = { problem: string } | Record<keyof CaseLists, ListResult>;

/** A row's eval script, changed to also log the exit code of its test command. */
export function scriptToRun(evalScript: string): string {
  const lines = evalScript
    .trim()
    .split('\n')
    .filter((line) => !HEADER.includes(line));
  const end = lines.findIndex((line) => line.includes(END_MARK));
  const variable = 'SWEBENCH_TEST_EXIT_CODE';
  if (end >= 0) lines.splice(end, 1, `${variable}=$?`, lines[end] as string, `echo "${EXIT_MARK}: $${variable}"`);
  return `${[...HEADER, ...lines].join('\n')}\n`;
}

/** What the tests printed, without the eval script's set-up. The whole log, if they never started. */
export function testOutputOf(log: string): string {
  return before(log.split(START_MARK, 2)[1] ?? log, END_MARK);
}

export function resolutionOf(output: string, parser: LogParser, { failToPass, passToPass }: CaseLists): Resolution {
  // The official grader reads the log as a text file, which makes every line ending a line feed.
  const log = output.replace(/\r\n?/g, '\n');
  const failureMark = FAILURE_MARKS.find((mark) => log.includes(mark));
  if (failureMark) return { problem: `the log holds "${failureMark}"` };
  if (!log.includes(START_MARK) || !log.includes(END_MARK)) return { problem: 'the eval script did not finish' };

  let statuses: Map<string, string>;
  try {
    statuses = statusesIn(testOutputOf(log), parser);
    if (statuses.size === 0) statuses = statusesIn(log, parser);
  } catch (error) {
    if (error instanceof UnreadableLog) return { problem: `the log cannot be read: ${error.message}` };
    throw error;
  }
  if (statuses.size === 0) return { problem: 'the log names no case' };
  const [, exitCode = '0'] = EXIT_CODE.exec(log) ?? [];
  if (Number(exitCode) !== 0 && ![...statuses.values()].some((status) => FAILING.includes(status)))
    return { problem: `the tests exited with ${exitCode}, though the log shows no failure` };

  return {
    failToPass: resultOf(failToPass, statuses, PASSING),
    passToPass: resultOf(passToPass, statuses, [...PASSING, 'SKIPPED']),
  };
}

/** A case whose status is no known word, such as "ERROR:", counts neither way. */
function resultOf(ids: string[], statuses: Map<string, string>, passing: string[]): ListResult {
  const results = ids.map((id) => ({ id, status: statusOf(id, statuses) ?? NOT_IN_LOG }));
  const failing = [...FAILING, 'SKIPPED', NOT_IN_LOG].filter((status) => !passing.includes(status));
  return {
    passed: results.filter(({ status }) => passing.includes(status)).length,
    failures: results.filter(({ status }) => failing.includes(status)),
  };
}

/** Some ids in the data end inside their brackets. Such an id stands for the cases that start with it, if they agree. */
function statusOf(id: string, statuses: Map<string, string>): string | undefined {
  if (statuses.has(id) || id.split('[').length <= id.split(']').length) return statuses.get(id);
  let first: string | undefined;
  for (const [other, status] of statuses) {
    if (!other.startsWith(id)) continue;
    first ??= status;
    if (PASSING.includes(status) !== PASSING.includes(first)) return undefined;
  }
  return first;
}
