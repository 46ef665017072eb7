import { expect, test } from 'vitest';
import { doubtAbout } from './control.ts';

const checks = (scores) => Object.entries(scores).map(([name, score]) => ({ name, score, reason: `${name} is off` }));

test.each([
  ['passes', { a: 0 }, null, undefined],
  ['fails the same check', { a: 0, b: 1 }, { a: 0, b: 1 }, 'at the check "a": a is off'],
  ['fails one of the same checks', { a: 0, b: 0 }, { a: 1, b: 0 }, 'at the check "b"'],
  ['fails only a check that the agent passed', { a: 0, b: 1 }, { a: 1, b: 0 }, undefined],
  ['earns a part of a sliding score', { a: 0.2 }, { a: 0.9 }, undefined],
  ['fails a member of a group that broke as a whole', { g: 0 }, { 'g: one': 0, 'g: two': 1 }, 'at the check "g: one"'],
])('a failure where the reference %s', (_name, agent, reference, expected) => {
  const doubt = doubtAbout(checks(agent), 0, { steps: [reference && checks(reference)] });
  expect(doubt).toEqual(expected && expect.stringContaining(expected));
});

test('a step that the reference does not reach proves no failure, and needs no proof of a pass', () => {
  const result = { steps: [null], problem: 'it ended with timeout' };
  expect(doubtAbout(checks({ a: 0 }), 1, result)).toContain('it ended with timeout');
  expect(doubtAbout(checks({ a: 1 }), 1, result)).toBeUndefined();
});

test.each([
  ['is resolved', { fixed: 0.5, kept: 1 }, null, undefined],
  ['passes only some cases', { fixed: 0.5, kept: 1 }, { fixed: 0.5, kept: 1 }, 'at the check "fixed"'],
  ['fails another check', { fixed: 0, kept: 1 }, { fixed: 1, kept: 0 }, 'at the check "kept"'],
  ['does worse than a resolved one', { fixed: 1, kept: 1 }, { fixed: 0.5, kept: 1 }, undefined],
])('a graded patch where the reference %s', (_name, agent, reference, expected) => {
  const doubt = doubtAbout(checks(agent), 0, { steps: [reference && checks(reference)] }, { gradesPatch: true });
  expect(doubt).toEqual(expected && expect.stringContaining(expected));
});
