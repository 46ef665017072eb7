import { expect, test } from 'vitest';
import { pytest } from './logs/pytest.ts';
import { END_MARK, resolutionOf, START_MARK } from './resolution.ts';

function resolve(output, id, exitCode = 0) {
  const log = `${START_MARK}\n${output}\n${END_MARK}\n>>>>> Test Exit Code: ${exitCode}\n`;
  const result = resolutionOf(log, pytest, { failToPass: [id], passToPass: [id] });
  return result.problem ?? Object.values(result).map(({ failures }) => failures.length === 0);
}

test.for([
  ['PASSED a', 'a', [true, true]],
  ['XFAIL a', 'a', [true, true]],
  ['SKIPPED a', 'a', [false, true]],
  ['ERROR a', 'a', [false, false]],
  ['PASSED b', 'a', [false, false]],
  ['PASSED a\rFAILED a', 'a', [false, false]],
  ['PASSED a[x]\nXFAIL a[xy]', 'a[x', [true, true]],
  ['PASSED a[x]\nFAILED a[xy]', 'a[x', [false, false]],
  ['PASSED ab', 'a', [false, false]],
  [`FAILED b\n${END_MARK}\nPASSED a`, 'a', [false, false]],
  ['PASSED a\n>>>>> Tests Errored', 'a', 'the log holds ">>>>> Tests Errored"'],
  ['no tests ran', 'a', 'the log names no case'],
])('%j, as FAIL_TO_PASS and PASS_TO_PASS of %s, gives %j', ([output, id, expected]) => {
  expect(resolve(output, id)).toEqual(expected);
});

test('a test command that fails must show a failure, of any case', () => {
  expect(resolve('PASSED a', 'a', 1)).toBe('the tests exited with 1, though the log shows no failure');
  expect(resolve('PASSED a\nFAILED b', 'a', 1)).toEqual([true, true]);
});
