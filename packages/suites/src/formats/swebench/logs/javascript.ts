import {
  type CaseResult,
  endingRemover,
  indentOf,
  isSpace,
  linesOf,
  markParser,
  strip,
  UnreadableLog,
  withoutDuration,
} from './text.ts';

export const jest = markParser(/^([✓✕○])\s/, { '✓': 'PASSED', '✕': 'FAILED', '○': 'SKIPPED' }, (rest) =>
  strip(withoutDuration(rest)),
);

/** "[PASSED] Set > adds", which the eval script makes from Jest's JSON. */
export const jestJson = markParser(/^\[([A-Z]{6})\]\s/, { PASSED: 'PASSED', FAILED: 'FAILED' });

export const vitest = markParser(
  /^([✓×↓])\s/,
  { '✓': 'PASSED', '×': 'FAILED', '↓': 'SKIPPED' },
  endingRemover(/\s(\d+\s*m?s?|\[skipped\])$/),
);

export const tap = markParser(/^(ok|not ok) \d+ /, { ok: 'PASSED', 'not ok': 'FAILED' });

/** Reads Karma's mocha reporter. An id starts with the headings above the case. */
export function* karma(log: string): Generator<CaseResult> {
  const headings: string[] = [];
  let [hasStarted, lastIndent] = [false, 0];
  for (const line of linesOf(log)) {
    if (line.startsWith('SUMMARY:')) return;
    if (line.includes('Starting browser')) {
      hasStarted = true;
      continue;
    }
    if (!hasStarted) continue;
    const indent = indentOf(line);
    const mark = line[indent];
    if ((mark === '✔' || mark === '✖') && isSpace(line[indent + 1])) {
      yield [[...headings, line.slice(indent + 2)].join(' > '), mark === '✔' ? 'PASSED' : 'FAILED'];
    } else if (indent > 1) {
      // The ids in the data were made this way: a shallower heading only closes one, and one as deep changes nothing.
      if (indent > lastIndent) headings.push(line.slice(indent));
      else if (indent < lastIndent && headings.pop() === undefined)
        throw new UnreadableLog('it closes more headings than it opens');
      lastIndent = indent;
    }
  }
}
