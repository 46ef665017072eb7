import { expect, test } from 'vitest';
import { excerpt, formatAgentEnding, formatTrialTime, revealWhitespace } from './trial-display.ts';

test('an excerpt keeps a failing line wherever it is', () => {
  for (let failing = 0; failing < 200; failing++) {
    const log = Array.from({ length: 200 }, (_, i) => `${i === failing ? 'not ' : ''}ok case ${i}`).join('\n');
    expect(excerpt(log, 600)).toContain(`not ok case ${failing}`);
    expect(excerpt(log, 600).length).toBeLessThan(700);
  }
});

test.each([
  ['1', '1'],
  ['1\n', '"1\\n"'],
  ['', '""'],
  ['a\r\nb\r\n', 'a␍\nb␍\n'],
])('%j is shown as %s', (text, shown) => {
  expect(revealWhitespace(text)).toBe(shown);
});

test("a timeout is not shown as the kill's exit code", () => {
  const ending = (ended) => formatAgentEnding({ ended, agent: { exitCode: 137 } });
  expect(ending('timeout')).toBe('the agent was stopped at its time limit');
  expect(ending('crash')).toBe('the agent exited with 137');
});

test('the wait for images is shown beside the time', () => {
  expect(formatTrialTime(6000, 0, { imagesMs: 90_000, setupMs: 1000, agentMs: 2000, gradingMs: 3000 })).toBe(
    '6s (set-up 1s, agent 2s, grading 3s); before that, 1m 30s to get its images',
  );
});
