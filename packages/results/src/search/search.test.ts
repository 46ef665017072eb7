import fc from 'fast-check';
import { expect, test } from 'vitest';
import { explain } from './causes.ts';
import { passagesOf } from './passages.ts';
import { fold, queryTerms, termsOf } from './terms.ts';

test('a text has every term of any part of it, in any case', () => {
  const text = fc.string({ unit: fc.constantFrom(...'abcAB12 _./"\n見つΣσİé😀'), minLength: 1, maxLength: 60 });
  fc.assert(
    fc.property(text, text, text, (before, part, after) => {
      const whole = before + part + after;
      expect(fold(whole)).toHaveLength(whole.length);
      expect(fold(whole)).toContain(fold(part));
      const { terms } = queryTerms(part.replaceAll('a', 'A'));
      expect(termsOf([whole]).split(' ')).toEqual(expect.arrayContaining(terms));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  ['contention', 'the content of a mention'],
  ['sore', 'sort the store'],
  ['cannot find', 'cannot fix what it can find'],
  ['見つ', 'つ見'],
])('the terms of "%s" rule out "%s"', (wanted, text) => {
  const own = termsOf([text]).split(' ');
  expect(queryTerms(wanted).terms.filter((term) => !own.includes(term))).not.toEqual([]);
});

const failing = (reason) => ({ error: null, ended: 'end_turn', checks: [{ name: 'c', weight: 1, score: 0, reason }] });
const broken = (message) => ({ error: { kind: 'provider', message }, ended: null, checks: [] });

test.each([
  [failing('line 3: expected "a \\"b\\"", got "cut off…'), 'line N: expected "…", got "…"'],
  [failing('expected [1,[2]], got {"a":-1.5}'), 'expected […], got […]'],
  [failing("it doesn't have 'x' after 1.5s"), 'it doesn\'t have "…" after Ns'],
  [failing('no /work/a-1/out.txt or src/b.py, and/or python3'), 'no PATH or PATH, and/or python3'],
  [
    failing('Traceback (most recent call last):\n  File "a.py"\nKeyError: 7\n'),
    'Traceback (most recent call last): KeyError: N',
  ],
  ...[
    '[[-1]]',
    '[[1],2]',
    `[${'1,'.repeat(500)}1]`,
    '"a: b"',
    '[{"args":["1"],"files":{"a: ":null}},{}]',
    '[[1,"cut: o…',
  ].map((input) => [failing(`for the input ${input}: expected -1, got "0"`), 'for the input …: expected N, got "…"']),
  [
    failing('for the input [7], but only after other inputs: timed out'),
    'for the input …, but only after other inputs: timed out',
  ],
  [failing('2 tests failed\nmuch more'), 'N tests failed'],
  [
    broken('HTTP 429: "slow down" after 12 tries, req_011CSHoEeqs5C35K2UUqR7Fy'),
    'HTTP 429: "slow down" after N tries, ID',
  ],
  [broken('container 3f9a1c2b4d5e of python:3.12 died'), 'container ID of python:3.12 died'],
])('cause %#', (outcome, pattern) => {
  expect(explain(outcome).map(({ cause }) => cause[2])).toEqual([pattern]);
});

function placesOf(wanted, ...turns) {
  const whole = turns.map((turn) => ({ step: 1, input: [], text: '', toolCalls: [], ...turn }));
  const nothing = { sideCalls: [], acts: [], unanswered: [], checks: [], checkLogs: [], notes: [], flags: [] };
  return [...passagesOf({ ...nothing, turns: whole })].flatMap(({ text, place, turn }) =>
    text.includes(wanted) ? `${place} ${turn}` : [],
  );
}

test.each([
  ['claude-code', 'Bash', { command: 'grep "a b" x', description: 'Look' }],
  ['codex', 'shell', { command: ['grep', '"a b"', 'x'] }],
  ['codex', 'apply_patch', '*** Begin Patch\n+grep "a b" x'],
  ['gemini-cli', 'run_shell_command', { command: 'grep "a b" x' }],
  ['opencode', 'multiedit', { edits: [{ newString: 'grep "a b" x' }] }],
])("a call of %s's %s is a command, and its result an output of the same turn", (_, name, args) => {
  const turns = [
    { toolCalls: [{ id: '1', name, arguments: args }] },
    { input: [{ role: 'tool', toolCallId: '1', text: 'printed' }] },
  ];
  expect(placesOf('grep "a b" x', ...turns)).toEqual(['commands 1']);
  expect(placesOf('printed', ...turns)).toEqual(['outputs 1']);
});

test('the blocks that gptme runs are commands, but not those of its last reply', () => {
  const turns = [
    { input: [{ role: 'system', text: 'Never rm' }], text: 'I will tidy.\n```shell\nrm x\n```' },
    { input: [{ role: 'system', text: 'Ran it' }], text: 'You could:\n```shell\nrm y\n```' },
  ];
  expect(placesOf('rm', ...turns)).toEqual(['commands 1', 'conversation 2']);
  expect(placesOf('tidy', ...turns)).toEqual(['conversation 1']);
  expect(placesOf('Ran it', ...turns)).toEqual(['outputs 2']);
});
