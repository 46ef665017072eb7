import { expect, test } from 'vitest';
import { doubtAboutResults, readSubmission } from './claim.ts';

const result = (stdout, exitCode = 0) => ({ stdout, exitCode });

test.each([
  [[result('a'), result('a')], [result('a', 1), result('a', 1)], undefined],
  [[result('', 127), result('', 127)], [result('b'), result('b')], 'fails with a right solution'],
  [[result('a'), result('a')], [result('b'), result('c')], 'does not repeat'],
  [[result('a'), result('a')], [undefined, undefined], 'does not repeat'],
])('the results %j and %j: %s', (right, own, doubt) => {
  expect(doubtAboutResults(right, own)).toEqual(doubt && expect.stringContaining(doubt));
});

const CLAIM = { clause: 'p', explanation: 'e', command: 'c' };

test.each([
  ['{', {}, 'not JSON'],
  [JSON.stringify({ ...CLAIM, command: undefined }), {}, 'command'],
  [JSON.stringify({ ...CLAIM, step: 2 }), {}, 'step 2'],
  [JSON.stringify(CLAIM), { '.adversary/solution/step-1/link': { linkTo: '../../x' } }, 'leads out'],
])('refuses the claim %s with %j', (claim, more, message) => {
  const files = new Map(Object.entries({ '.adversary/claim.json': { bytes: Buffer.from(claim) }, ...more }));
  expect(() => readSubmission(files, { steps: [{ prompt: 'p' }] })).toThrow(message);
});
