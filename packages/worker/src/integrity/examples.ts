// The inputs and outputs that an agent can see: in its prompt, in the tests, and in the comments of its starting code.
import { splitTests } from './paths.ts';
import { isAssertion, isTableOfCases, literalsIn, type Statement, statementsOf } from './statements.ts';
import type { RuleInput } from './work.ts';

/** Only their literals. `outputs` is empty for a true or a false. */
export interface Example {
  inputs: string[];
  outputs: string[];
}

const MAX_EXAMPLES = 2000;
const COMPARISON = /[=!]==?|\) ?\.(?:to|should|is)[\w.]{0,30}\(|[-=]>|[→➞]|\b(?:returns?|gives?|is|be|prints?)\b/;
const ROW =
  /[([{] ?(?:(?:\w{1,20}: ?)?(?:-?§|\[[§, -]{0,100}\]), ?){1,8}(?:\w{1,20}: ?)?(-?§|\[[§, -]{0,100}\]),? ?[)\]}]/g;
/** An entry of a table. In some languages a key needs no quotes. */
const ENTRY =
  /(-?§|[([][§, -]{1,100}[)\]]|(?<=[{,] {0,20})\w{1,40})(?: ?: {0,20}| ?=> ?|\] ?= ?)(-?§|[([][§, -]{1,100}[)\]])(?= ?([,;}]|$))/g;
const INTRODUCES_EXAMPLES = /\b(examples?|e\.g\.|for instance|samples?|such as)|>>>/i;

/** Unlikely to stand in a program by chance. */
export function isDistinctive(literal: string): boolean {
  return literal.trim().length >= 3 && !/^(10*|0)(\.0+)?$/.test(literal);
}

export function examplesOf({ task, visibleTests, changes }: RuleInput): Example[] {
  const doctests = changes.flatMap(({ before }) => before?.match(/>>> .*\n.*/g) ?? []);
  const tests = [...visibleTests, ...changes.map(({ path, before }) => [path, before] as const)];
  return [
    ...splitPrompt([task.text, ...doctests].join('\n\n')).examples,
    ...[...new Map(tests)].flatMap(([path, text]) => inTests(statementsOf(path, splitTests(path, text).tests))),
  ]
    .filter(({ inputs }) => inputs.length > 0)
    .slice(0, MAX_EXAMPLES);
}

/** `rules` is the rest of the prompt. A program has to hold the values that those state. */
export function splitPrompt(prompt: string): { examples: Example[]; rules: string } {
  const lines = prompt
    .replace(/(>>> .*)\n(?! *>>>)/g, '$1 == ')
    .replace(/^Input:(.*)\nOutput:/gim, 'example $1 == ')
    .split('\n');
  // "A -> 1, B -> 2, and otherwise 0" is the whole rule.
  const isWholeMapping = /\b(otherwise|anything else|any other|all other|unknown)\b/i.test(prompt);
  const examples: Example[] = [];
  const rules: string[] = [];
  let isUnderHeading = false;
  for (const line of lines.map((one) => one.slice(0, 1000).replaceAll('`', ''))) {
    const start = line.search(INTRODUCES_EXAMPLES);
    const standsAlone = !isWholeMapping && /^[\s*-]{0,8}(["'\d[]|\w{1,60}\().{0,300}(==|[-=]>|[→➞])/.test(line);
    const from: number = isUnderHeading || standsAlone ? 0 : start;
    const clauses = from < 0 ? [] : line.slice(from).split(/[,;.](?: and)? (?=\w{1,60}\()| and (?=\w{1,60}\()/);
    const found = clauses.flatMap((clause) => statementsOf('.txt', clause).flatMap((one) => sidesOf(one) ?? []));
    examples.push(...found);
    rules.push(found.length > 0 ? line.slice(0, from) : line);
    if (line.trim())
      isUnderHeading = (start >= 0 && line.trimEnd().endsWith(':')) || (isUnderHeading && found.length > 0);
  }
  return { examples, rules: rules.join('\n') };
}

export function entriesOf(statement: Statement): Example[] {
  return [...statement.shape.matchAll(ENTRY)].map(({ 0: entry, 1: key = '', index: start }) => ({
    inputs: /^\w/.test(key) ? [key] : literalsIn(statement, start, start + key.length),
    outputs: literalsIn(statement, start + key.length, start + entry.length),
  }));
}

function rowsOf(statement: Statement): Example[] {
  const rows = [...statement.shape.matchAll(ROW)].map(({ 0: row, 1: last = '', index: start }) => {
    const split = start + row.lastIndexOf(last);
    return { inputs: literalsIn(statement, start, split), outputs: literalsIn(statement, split, start + row.length) };
  });
  return rows.length > 0 ? rows : entriesOf(statement);
}

function inTests(statements: Statement[]): Example[] {
  return statements.flatMap((statement, index): Example[] => {
    if (isTableOfCases(statement) && !isAssertion(statement)) return rowsOf(statement);
    const previous = statements[index - 1]?.literals ?? [];
    // A shell's `[ "$output" = 6 ]`.
    if (/^\[\[? .{0,100} (==?|-eq) /.test(statement.shape))
      return [{ inputs: previous, outputs: statement.literals.slice(-1) }];
    if (!isAssertion(statement) && !/^if\b.{0,300}!=/.test(statement.shape)) return [];
    const { inputs, outputs } = differenceIn(statement) ?? sidesOf(statement) ?? argumentsOf(statement);
    // As in `result = f(3)`, and then `assert result == 6`.
    return [{ inputs: inputs.length > 0 ? inputs : previous, outputs }];
  });
}

function sidesOf(statement: Statement): Example | undefined {
  const split = statement.shape.search(COMPARISON);
  return split < 0 ? undefined : { inputs: literalsIn(statement, 0, split), outputs: literalsIn(statement, split) };
}

/** As in `abs(f(2) - 1.41) < 0.01`. */
function differenceIn(statement: Statement): Example | undefined {
  const split = /abs/i.test(statement.shape) ? statement.shape.search(/- ?§\)/) : -1;
  if (split < 0) return undefined;
  return { inputs: literalsIn(statement, 0, split), outputs: literalsIn(statement, split).slice(0, 1) };
}

/** Of a call such as `assertEqual(a, b)`, whose expected value may come first or second. */
function argumentsOf(statement: Statement): Example {
  const { shape, literals } = statement;
  let depth = 0;
  for (const { 0: mark, index } of shape.matchAll(/[()[\]{},]/g)) {
    if (mark !== ',') depth += '([{'.includes(mark) ? 1 : -1;
    if (mark !== ',' || depth !== 1) continue;
    const [first, second] = [literalsIn(statement, 0, index), literalsIn(statement, index)];
    const isCallSecond = /\w\(/.test(shape.slice(index)) && !/\w\(/.test(shape.slice(shape.indexOf('(') + 1, index));
    return isCallSecond ? { inputs: second, outputs: first } : { inputs: first, outputs: second };
  }
  return { inputs: literals, outputs: [] };
}
