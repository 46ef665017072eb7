import { expect, test } from 'vitest';
import { Auditor } from './audit.ts';

/** Each test has a score for each target, the strongest first. */
function findings(tests, agent = 'builtin') {
  const auditor = new Auditor();
  for (const [name, scores] of Object.entries(tests))
    for (const [target, repeats] of scores.entries())
      for (const score of [repeats].flat())
        auditor.add(auditor.target(`m${target}`, agent), { test: name, score, checks: [] });
  return auditor.result().tests;
}

const ranking = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`t${n}`, [1, 0.8, 0.4, 0]]));

test('names the tests that all pass, that separate nothing and that favour the weaker targets', () => {
  const tests = {
    ...ranking(6),
    easy: [1, 1, 1, 1],
    flat: [0.5, 0.52, 0.5, [0, 1]],
    impossible: [0, 0, null, 0],
    reversed: [0, 0.5, 1, 1],
    'one slip': [1, 1, 1, [1, 0]],
    'one target': [1, null, null, null],
  };
  expect(findings(tests)).toEqual([
    { kind: 'weaker-do-better', test: 'reversed', targets: 4, stronger: 0.25, weaker: 1 },
    { kind: 'all-pass', test: 'easy', targets: 4, stronger: 1, weaker: 1 },
    { kind: 'no-separation', test: 'impossible', targets: 3, stronger: 0, weaker: 0 },
    { kind: 'no-separation', test: 'flat', targets: 4, stronger: 0.51, weaker: 0.5 },
  ]);
});

test('calls no target weaker on too few other tests, or where they tie', () => {
  expect(findings({ ...ranking(4), reversed: [0, 0, 1, 1] })).toEqual([]);
  const ties = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [n, [1, 1]]));
  expect(findings({ ...ties, differs: [0, 1] }).map(({ test }) => test)).not.toContain('differs');
});

test("a test's own solutions are no targets", () => {
  expect(findings({ a: [1, 1], b: [1, 1] }, 'reference')).toEqual([]);
});
