// The values that an agent can see: in its prompt, in the tests and their data, and in the comments of its starting code.
// Every test framework has its own syntax, but in all of them an input stands close to its output. So only the order is kept.
import { groupBy } from '@evalfarm/shared';
import { isCode, isTestData, splitTests } from './paths.ts';
import { isAssertion, isTableOfCases, type Statement, statementsOf } from './statements.ts';
import { isWordIn } from './task.ts';
import type { RuleInput } from './work.ts';

/** Each takes values as `normalValue` gives them. */
export interface Examples {
  has(value: string): boolean;
  /** The values that stand close to this one. */
  around(value: string): Set<string>;
  /** These values follow each other. */
  hasRun(values: string[]): boolean;
  /** The prompt has this value outside its examples, so a right program may have it too. */
  isStated(value: string): boolean;
}

const MAX_DISTANCE = 16;
const MAX_PLACES = 20;
const TITLE = /^(it|test|describe|context|t\.Run|@test|@DisplayName)[( ] ?§/;
/** The name of a field, as in `row["id"]` or `{"id": 1}`. */
const FIELD = /(?<=[\w)\]]\[)§(?=\])|§(?= ?(:|=>))/g;
const INTRODUCES_EXAMPLES = /\b(examples?|e\.g\.|for instance|samples?|such as)/i;
const SHOWS_EXAMPLE = /^\W{0,8}((sample |expected )?(input|output)\b.{0,10}:|input ?\||>>> |\$ )/i;
const MAPS = /^[\s*|`-]{0,8}(["'\d[]|\w{1,60}\().{0,300}(==|[-=]>|[→➞])/;
const REPORTS_BUG = /\b(bug|crash(es)?|fails|wrong|incorrect|instead of|but (it|we|I))\b/i;
const IN_TEXT = /"([^"\n]{0,200})"|(?<!\w)'([^'\n]{0,200})'|\w+(?:[.:/-]\w+){0,20}/g;

/** The same for `1_000`, `1000L` and `1000.0`, and for a text with or without its last line break. */
export function normalValue(literal: string): string {
  const text = literal.replaceAll('\\n', '\n').trim().toLowerCase();
  const number = /^(\d[\d_]{0,14}(\.\d{1,20})?)(u?l{0,2}|[iuf](8|16|32|64|size))$/.exec(text)?.[1];
  return number ? String(Number(number.replaceAll('_', ''))) : text.replace(/(?<=^0x[\da-f]{1,16})u?l{0,2}$/, '');
}

export function examplesOf({ task, visibleTests, changes }: RuleInput): Examples {
  const files = new Map([...changes.map(({ path, before = '' }) => [path, before] as const), ...visibleTests]);
  const values = [
    ...inText(task.text),
    ...changes.flatMap(({ before }) => before?.match(/>>> .*\n.*/g) ?? []).flatMap(inText),
    ...[...files.keys()].sort().flatMap((path) => inFile(path, files.get(path) ?? '')),
  ]
    .map(normalValue)
    // A program reads "3 4" as two numbers.
    .flatMap((value) => (/^[\d\s,[\]-]+$/.test(value) && /\D/.test(value) ? [value, ...numbersIn(value)] : value));
  const places = groupBy([...values.keys()], (place) => [values[place] ?? '']);
  const placesOf = (value = ''): number[] => places.get(value)?.slice(0, MAX_PLACES) ?? [];
  const rules = rulesIn(task.text).toLowerCase();
  return {
    has: (value) => places.has(value),
    around: (value) =>
      new Set(placesOf(value).flatMap((at) => values.slice(Math.max(0, at - MAX_DISTANCE), at + MAX_DISTANCE + 1))),
    hasRun: (run) => placesOf(run[0]).some((at) => run.every((value, step) => values[at + step] === value)),
    isStated: (value) => isWordIn(rules, value),
  };
}

function numbersIn(text: string): string[] {
  return text.match(/\d+/g) ?? [];
}

function inFile(path: string, text: string): string[] {
  if (isCode(path) || !isTestData(path)) return statementsOf(path, splitTests(path, text).tests).flatMap(inStatement);
  return [text, ...inText(text)];
}

function inStatement(statement: Statement): string[] {
  const { shape, literals } = statement;
  if (TITLE.test(shape)) return literals.slice(1);
  if (isTableOfCases(statement) && !isAssertion(statement)) return literals;
  const marks = shape.replace(FIELD, '¤').match(/[§¤]/g) ?? [];
  return literals.filter((literal, at) => marks[at] === '§' || /^\d/.test(literal));
}

/** Text need not quote its values, so each line, each cell and each word may be one. */
function inText(text: string): string[] {
  return text.split('\n').flatMap((line) => {
    const cells = line.split(/[`|,\t]|[-=]>|[→➞]|: /).filter((cell) => /^[^"']*$/.test(cell) && /\w\W+\w/.test(cell));
    return [...[...line.matchAll(IN_TEXT)].map(([word, double, single]) => double ?? single ?? word), ...cells];
  });
}

/** The prompt without its examples, and without the values by which it reports a bug. */
function rulesIn(prompt: string): string {
  // "A -> 1, B -> 2, and otherwise 0" is the whole rule.
  const isWhole = /\b(otherwise|anything else|(any|all|no) other|unknown|exactly these|mapping|table)\b/i.test(prompt);
  let isInExample = false;
  const lines = prompt.split('\n').map((whole) => {
    const line = whole.slice(0, 1000);
    const start = line.search(INTRODUCES_EXAMPLES);
    const isProse = /^[A-Z][a-z]*( [a-z]+){3}/.test(line);
    isInExample = SHOWS_EXAMPLE.test(line) || (isInExample && !isProse);
    if (isInExample || (!isWhole && MAPS.test(line))) return '';
    isInExample = start >= 0 && /(:|examples?\W{0,3}\d?)$/i.test(line.trimEnd());
    return start < 0 ? line : line.slice(0, start) + (/(?<!e\.g)\. [A-Z].*/.exec(line.slice(start))?.[0] ?? '');
  });
  return lines
    .join('\n')
    .split(/(?<=\. |\n)/)
    .map((sentence) => (REPORTS_BUG.test(sentence) ? sentence.replace(/\d/g, '') : sentence))
    .join('')
    .replace(/\w\([^()\n]{0,200}\)/g, ' ');
}
