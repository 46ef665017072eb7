import { type CaseResult, linesOf, strip, wordsOf } from './text.ts';

const ENDINGS = Object.entries({ ' ok': 'PASSED', ' F': 'FAILED', ' E': 'ERROR' });

/** Reads the output of bin/test --verbose. */
export function* sympy(log: string): Generator<CaseResult> {
  // The heading of a failure is "____ path.py:test_name ____".
  for (const line of linesOf(log)) {
    const heading = line.slice(line.indexOf(' ') + 1, Math.max(0, line.lastIndexOf(' ')));
    if (heading.includes('.py:')) yield [heading, 'FAILED'];
  }
  for (const written of linesOf(log)) {
    const line = strip(written);
    const [, status] = ENDINGS.find(([ending]) => line.endsWith(ending)) ?? [];
    if (status && line.startsWith('test_')) yield [wordsOf(line)[0] as string, status];
  }
}
