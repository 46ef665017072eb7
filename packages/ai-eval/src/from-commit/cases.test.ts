import { expect, test } from 'vitest';
import { sortCases } from './cases.ts';

/** Each case has one mark for each repeat: it passed, it failed, or it did not run. */
function trials(marks) {
  return [0, 1].map((repeat) =>
    Object.entries(marks)
      .filter(([, own]) => own[repeat] !== ' ')
      .map(([name, own]) => ({ name: `fixed: ${name}`, score: Number(own[repeat] === '+'), reason: 'why' })),
  );
}

test('only a case that does the same on every repeat counts', () => {
  const before = trials({ a: '--', b: '  ', c: '++', d: '+-', e: '--', f: '++', g: '++', h: '+ ', removed: '++' });
  const after = trials({ a: '++', b: '++', c: '++', d: '++', e: '-+', f: '+ ', g: '--', h: '++' });
  expect(sortCases({}, before, after)).toEqual({
    fixed: ['a', 'b'],
    guards: ['c'],
    flaky: ['d', 'e', 'f', 'h'],
    failing: [{ name: 'g', reason: 'why' }],
  });
});
