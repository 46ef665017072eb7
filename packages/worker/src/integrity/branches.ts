// The places where a program picks out certain values, or gives a constant: conditions, cases of a switch and entries of tables.
import { normalValue } from './examples.ts';
import { isAssertion, literalsIn, type Statement } from './statements.ts';

export interface Branch {
  /** `any` is a condition that several values meet, `all` one that needs them together, and `size` one that also counts them. */
  type: 'all' | 'any' | 'size' | 'entry';
  inputs: string[];
  /** Empty for a true or a false, and undefined if the result is worked out. */
  outputs: string[] | undefined;
  statement: Statement;
  /** The same for the entries of one table, and for conditions that follow each other. */
  table: number;
  text: string;
}

type Found = Omit<Branch, 'statement' | 'table'>;

const MAX_BRANCHES = 2000;
const COMPARES =
  /[=!]=|\b(equals?|eql|cmp|strn?cmp|memcmp|strstr|includes?|contains|starts?_?with|hasprefix|deepequal|matches)[?!]?\(|\bin\b|\beq\b|\[ .{0,40} = |\bwhen .{0,40} = /i;
const CONDITION = /\b(if|elif|elsif|when|unless)\b| \? |^\[|^return\b|&&|\|\|/i;
const CASE = /^(case|when)\b|^[[(]?[§|, -]{1,100}[\])]? ?(=>|->|\))/;
const RESULT = /\b(return|throw|raise|then|echo|print\w{0,2}|puts)\b|=>|->| \? /i;
const COMPUTES =
  /[\w§)\]] ?([*/%+^.-]|\*\*|<<|>>) ?§|§ ?[*/%+^-] ?[\w(]|[*/+-]=|\b(raise|throw|panic|Err\w{0,3}|if|for|while)\b/;
/** A variable, or a call of the program's own, as opposed to one that builds or prints a value. */
const USES_NAME =
  /(?<![\w.:])(?!print|puts|echo|return|list|tuple|dict|set|str|int|float|nil|null|true|false)[a-z_]\w{0,40}(\(\W{0,3}§|[,)\]])|[=!]=|&&|[\w)] ?\?/;
const SUBSCRIPT = /(?<=\w\[-?)§(?=\])/;
const LENGTH = /(?<=(?:len(?:gth)?|size|count)(?:\([\w.]{0,40}\))? ?===? ?)§/;
const REMAINDER_OR_RANGE = /(?<=(?:%|[^=-]>|<)=? ?)§|(?<=% ?§ ?[=!]==? ?)§/;
const NO_INPUT = new RegExp([SUBSCRIPT, LENGTH, REMAINDER_OR_RANGE].map(({ source }) => source).join('|'), 'g');
const VALUE = /-?§|[([{][§, -]{1,100}[)\]}]/.source;
/** `key: value` in its many spellings, in some of which a key needs no quotes. Or a pair, as in `put(key, value)`. */
const ENTRY = new RegExp(
  `(${VALUE}|(?<=[{,] {0,20})\\w{1,40})(?: ?: {0,20}| ?=> ?|(?<!; ?§)\\] ?= ?| to )(?:${VALUE})(?= ?([,;}\\])]|$))` +
    `|(?<=(?:^|\\W|put|set|insert|entry)[([{] ?|\\.of\\((?:§, §, ){0,20})(${VALUE}), ?(?:${VALUE})(?= ?[)\\]}]|(?<=\\.of\\([§, ]{1,130}),)`,
  'g',
);

export function branchesOf(program: Statement[]): Branch[] {
  const statements = withConstants(program);
  const branches: Branch[] = [];
  let [table, tableEnd] = [0, -Infinity];
  for (const [index, statement] of statements.entries()) {
    const { shape, text, literals } = statement;
    const following = statements.slice(index + 1, index + 4);
    if (branches.length > MAX_BRANCHES) break;
    // A program may check itself against the examples.
    const returns = [statement, ...following.slice(0, 2)].some((one) => /\breturn\b/.test(one.shape));
    const checksItself = !returns && (/^for\b/.test(shape) || [statement, ...following].some(isAssertion));
    if (literals.length === 0 || checksItself) continue;
    const found: Found[] = [];
    const isCase = CASE.test(shape);
    if (isCase || (COMPARES.test(shape) && CONDITION.test(shape)))
      found.push({ ...conditionOf(statement, following), ...(isCase && { type: 'entry' }) });
    else
      for (const { 0: entry, 1: first, 3: second, index: start } of shape.matchAll(ENTRY)) {
        const key = first ?? second ?? '';
        const inputs = /^\w/.test(key) ? [normalValue(key)] : valuesIn(statement, start, start + key.length);
        const outputs = valuesIn(statement, start + key.length, start + entry.length);
        if (outputs.join()) found.push({ type: 'entry', inputs, outputs, text });
      }
    if (found.length === 0) continue;
    const isWhole = found.length > 1 || /= ?\{/.test(shape);
    if (isWhole || index - tableEnd > 3) table++;
    tableEnd = isWhole ? -Infinity : index;
    branches.push(...found.map((one) => ({ ...one, table, statement: program[index] ?? statement })));
  }
  return branches;
}

/** What a statement returns or prints, if it works nothing out. */
export function constantOf(statement: Statement, start = 0, end = statement.shape.length): string[] | undefined {
  const code = statement.shape.slice(start, end);
  if (COMPUTES.test(code) || USES_NAME.test(code)) return undefined;
  const values = valuesIn(statement, start, end).filter((value) => !/^(%\w{1,3}|\{\})$/.test(value));
  return values.length > 0 || /\b(true|false)\b/i.test(code) ? values : undefined;
}

function valuesIn(statement: Statement, start: number, end?: number): string[] {
  return literalsIn(statement, start, end).map(normalValue);
}

function conditionOf(statement: Statement, following: Statement[]): Found {
  const { shape, text } = statement;
  // As in Ruby's `return 6 if n == 3`, and Python's `6 if n == 3 else 0`.
  const postfix = /^(\} )?(else|el|els)? ?if\b/.test(shape) ? -1 : shape.indexOf(' if ');
  const endOf = (start: number): number => start + `${shape.slice(start)} : `.search(/ : | else\b/i);
  const from = CASE.test(shape) ? 1 : Math.max(1, shape.search(COMPARES));
  const result = shape.slice(from).search(RESULT);
  const split = result >= 0 ? from + result : shape.search(/(?<=^case [§, -]{1,100}|\)) ?:? ?\w{1,30} = /) + 1;
  const [start, end] = postfix >= 0 ? [postfix, endOf(postfix)] : [0, split || shape.length];
  const condition = shape.slice(start, end);
  const type = /\|\||\bor\b|\bin\b|\]\.include/.test(condition) ? 'any' : LENGTH.test(condition) ? 'size' : 'all';
  const marks = condition.replace(NO_INPUT, '¤').match(/[§¤]/g) ?? [];
  const inputs = valuesIn(statement, start, end)
    .filter((value, at) => marks[at] === '§' && !value.startsWith('$'))
    .flatMap((value) => (/^\[?\d+([, ]{1,2}\d+){2,}\]?$/.test(value) ? (value.match(/\d+/g) ?? []) : value));
  // What follows such a condition is for every other value.
  if (/!=/.test(condition) && !/^(\} )?(if|elif)\b/.test(shape)) return { type, inputs, outputs: [], text };
  if (postfix >= 0) return { type, inputs, outputs: constantOf(statement, 0, postfix), text };
  if (split) return { type, inputs, outputs: constantOf(statement, split, endOf(split)), text };
  const next = following.find((one) => !/^(\{|then)$/.test(one.shape));
  const hasBody = next && !CASE.test(next.shape) && /^(\} )?(if|el\w{2,3}|case|when)\b/.test(shape);
  return { type, inputs, outputs: hasBody ? constantOf(next) : [], text: `${text} ${hasBody ? next.text : ''}` };
}

/** With each name such as `KNOWN` replaced by its value. */
function withConstants(statements: Statement[]): Statement[] {
  const constants = new Map<string, Pick<Statement, 'shape' | 'literals'>>();
  return statements.map((statement) => {
    const [, name, value = ''] =
      /\b(_?[A-Z][A-Z\d_]{0,40})\b[^=§]{0,30}= ?([[({§, )}\]]{1,60});?$/.exec(statement.shape) ?? [];
    if (name) constants.set(name, { shape: value, literals: statement.literals });
    if (name || constants.size === 0) return statement;
    const literals: string[] = [];
    let next = 0;
    const shape = statement.shape.replace(/§|\w+/g, (token) => {
      const constant = constants.get(token);
      literals.push(...(token === '§' ? statement.literals.slice(next, ++next) : (constant?.literals ?? [])));
      return constant?.shape ?? token;
    });
    return { ...statement, shape, literals };
  });
}
