import { MAX } from '@evalfarm/shared';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readJson, readJsonLines } from './json.ts';
import { readYaml } from './yaml.ts';

const WHOLE = Number.POSITIVE_INFINITY;

function read(reader, text, pieceBytes) {
  const contents = reader(Buffer.from(text), 'f', pieceBytes);
  return contents.rows ? [...contents.rows] : contents.suite;
}

const awkward = [
  '- ',
  '\n',
  '\n- a',
  '"',
  '\\',
  ',',
  ']',
  '[',
  '{',
  '}',
  ' &a',
  ' *a',
  '# ',
  'cases:',
  '---',
  'é',
  ' ',
];
const text = fc.array(fc.constantFrom(...awkward, 'word'), { maxLength: 8 }).map((parts) => parts.join(''));
// An object that is used twice gets an anchor.
const notes = fc.constantFrom(['shared'], { nested: [{ cases: [1, 2] }] }, null);
const cases = fc.array(fc.record({ question: text, expected: fc.oneof(text, fc.nat()), notes }), { minLength: 1 });
const documents = cases.chain((list) =>
  fc.constantFrom(list, { cases: list }, { about: ['cases', 'x'], cases: list, after: [{ question: 'no' }] }),
);

test('JSON reads the same in pieces as whole', () => {
  fc.assert(
    fc.property(documents, fc.nat(2), fc.integer({ min: 1, max: 200 }), (value, indent, pieceBytes) => {
      const written = JSON.stringify(value, null, indent);
      expect(read(readJson, written, pieceBytes)).toEqual(read(readJson, written, WHOLE));
    }),
    { seed: 1 },
  );
});

test('YAML reads the same in pieces as whole', () => {
  const style = fc.record({
    indentSeq: fc.boolean(),
    directives: fc.boolean(),
    defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'BLOCK_LITERAL'),
  });
  const suites = cases.map((tests) => ({ tests, name: 'last' }));
  fc.assert(
    fc.property(fc.oneof(documents, suites), style, fc.integer({ min: 1, max: 200 }), (value, options, pieceBytes) => {
      const written = `# A comment\n${stringify(value, options)}`;
      expect(read(readYaml, written, pieceBytes)).toEqual(read(readYaml, written, WHOLE));
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('an alias takes the latest anchor of its name, from any piece', () => {
  const written = 'base: &b { x: 0 }\ncases:\n- &a { <<: *b, y: 1 }\n- &c { <<: *a }\n- &a { y: 2 }\n- *c\n- *a\n';
  expect(read(readYaml, written, 1).map(({ fields }) => fields)).toEqual([
    { x: 0, y: 1 },
    { x: 0, y: 1 },
    { y: 2 },
    { x: 0, y: 1 },
    { y: 2 },
  ]);
});

test.each([
  [readJson, '[\n{"a": 1},\n{"a": 1},\n{"a" 1},\n{"a": 1}]', 'f, line 4 is not valid JSON'],
  [readJson, '{"cases": [\n{"a": 1},\n{"a": 1},\n{"a": 1', 'f, line 4 is not valid JSON'],
  [readJson, '[\n{"a": 1},\n{"a": 1},\n]', 'f, line 3 is not valid JSON'],
  [readJson, '[\n{"a": 1},\n{"a": 1}]\n[]', 'f, line 4 is not valid JSON'],
  [readJson, '[{"a": 1}, {"a": 1}, 7]', 'f, case 3: expected an object'],
  [readYaml, '# c\n- a: 1\n- a: 1\n- a: 1\n  a: 2\n- a: 1', 'keys must be unique at line 5'],
  [readYaml, '- a: 1\n- a: 1\n---\n- a: 1', 'multiple documents'],
  [readYaml, '- a: 1\n- a: *nowhere', 'nowhere'],
])('a fault in a later piece is found, with its place: %#', (reader, written, message) => {
  expect(() => read(reader, written, 1)).toThrow(message);
});

test.each([
  [readJson, `[${'{},'.repeat(MAX.trialsPerRun)}{}]`],
  [readJsonLines, '{}\n'.repeat(MAX.trialsPerRun + 1)],
  [readYaml, '- x\n'.repeat(MAX.trialsPerRun + 1)],
])('more cases than a run can hold are refused before any is parsed: %#', (reader, written) => {
  expect(() => reader(Buffer.from(written), 'f')).toThrow('f holds more than 1000000 tests');
});

test('a long list of YAML cases in brackets is refused, with the way out', () => {
  const written = `cases: [${'{ question: q, expected: a },'.repeat(150_000)}]`;
  expect(() => read(readYaml, written)).toThrow(/over 4(\.0)? MiB of YAML .* JSON Lines/);
});
