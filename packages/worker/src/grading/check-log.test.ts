import { MAX } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { CheckLogger, withinTrialLimit } from './check-log.ts';

function logOf(texts) {
  const logger = new CheckLogger(0, 'c');
  for (const text of texts) logger.add('stdout', text);
  return logger.log;
}
const LONGEST = 'x'.repeat(MAX.logEntryChars);

test('a text is whole up to its limit, and marked where it is cut', () => {
  const [whole, cut] = logOf([LONGEST, `${LONGEST}12345678`]).entries;
  expect(whole.text === LONGEST).toBe(true);
  expect(cut.text).toContain('[… 8 characters cut …]');
});

test('a log past its limits drops its oldest entries, and counts them', () => {
  const many = logOf(Array.from({ length: 205 }, (_, index) => String(index)));
  expect([many.dropped, many.entries[0].text, many.entries.length]).toEqual([5, '5', 200]);
  expect(logOf(Array(6).fill(LONGEST)).dropped).toBe(2);
});

test("logs past the trial's limit are cut short", () => {
  const full = logOf(Array(4).fill(LONGEST));
  expect(withinTrialLimit(full, [full]) === full).toBe(true);
  expect(withinTrialLimit(full, [full, full]).entries[0].text.length).toBeLessThan(2100);
});

test("a driver's source and mark are left out", () => {
  const [logger, mark] = [new CheckLogger(0, 'c'), `evalfarm-report-${crypto.randomUUID()}`];
  logger.addCommand(`exec 'python3' '-c' 'source' '${mark}'`, { stdout: `${mark}{}`, stderr: '', exitCode: 0 });
  expect(logger.log.entries.map(({ text }) => text)).toEqual(["python3, with evalfarm's driver", '{}']);
});
