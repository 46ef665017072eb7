// Cuts code of any common language into statements, so that layout, quotes and comments make no difference.

/** Stands for a string or a number in a statement's shape. */
const LITERAL = '§';

export interface Statement {
  /** Its code on one line, without comments. */
  text: string;
  /** The same with `LITERAL` for each literal. */
  shape: string;
  /** The strings without their quotes, and the numbers. */
  literals: string[];
}

const MAX_STATEMENT_CHARS = 4000;
const HASH_COMMENTS = /\.(py|sh|bash|bats|rb|pl|pm|t|rspec|exs?|r|awk|toml|ini|cfg|ya?ml)$|(^|\/)[^.]*$/i;

// An unclosed comment or long string runs to the end, and other strings to the end of their line, so one pass is enough.
const STRING = /"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)|(?<!\\)(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)/;
const REST = /(?<number>\d(?:\w|\.\d)*)|[A-Za-z_]\w*(?:'[a-z]{1,2}(?= ))?|[ \t\r]+|[\s\S]/;
const tokens = (comment: RegExp): RegExp =>
  new RegExp(`(?<comment>${comment.source})|(?<string>${STRING.source})|${REST.source}`, 'g');
const TOKENS = { hash: tokens(/(?<![$\w{])#.*/), slash: tokens(/\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/) };

export function statementsOf(path: string, code: string): Statement[] {
  const statements: Statement[] = [];
  let [text, shape, depth] = ['', '', 0];
  let literals: string[] = [];
  // The last two tokens that were not spaces.
  let [last, beforeLast] = ['', ''];
  const end = (): void => {
    if (text.trim()) statements.push({ text: text.trim(), shape: shape.trim(), literals });
    [text, shape, depth, literals] = ['', '', 0, []];
  };
  for (const { 0: token, groups = {}, index } of code.matchAll(TOKENS[HASH_COMMENTS.test(path) ? 'hash' : 'slash'])) {
    if (groups.comment) continue;
    if (token === '\n') {
      // In `[]int{`, as in `= {`, the brace opens a value.
      const opensBlock = last === '{' && !'([,=:{}'.includes(beforeLast) && !/\w\{ ?$/.test(shape.slice(-3));
      const goesOn = last === '\\' || /^\s*\.\w/.test(code.slice(index, index + 60));
      if (opensBlock || (depth === 0 && !goesOn)) end();
    }
    if (!token.trim()) {
      if (last !== '' && text !== '') [text, shape] = [`${text} `, `${shape} `];
      continue;
    }
    if (text.length > MAX_STATEMENT_CHARS) end();
    const quotes = /^("""|''')/.test(token) ? 3 : 1;
    const literal = groups.string
      ? token.slice(quotes, -quotes).replace(/\\(?=["'])/g, '')
      : groups.number?.replaceAll('_', '');
    if (literal !== undefined) literals.push(literal);
    else if ('([{'.includes(token)) depth++;
    else if (')]}'.includes(token)) depth = Math.max(0, depth - 1);
    text += token.slice(0, MAX_STATEMENT_CHARS);
    shape += literal === undefined ? token.slice(0, 100).replace(LITERAL, '?') : LITERAL;
    [last, beforeLast] = [token, last];
  }
  end();
  return statements;
}

/** The literals that stand in a part of the statement's shape. */
export function literalsIn({ shape, literals }: Statement, start: number, end = shape.length): string[] {
  const countUpTo = (position: number): number => shape.slice(0, position).split(LITERAL).length - 1;
  return literals.slice(countUpTo(start), countUpTo(end));
}

/** The items of `items` that are left when each of `others` has taken away one with the same key. */
export function without<Item>(items: Item[], others: Item[], keyOf: (item: Item) => string): Item[] {
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const key = keyOf(item);
    const count = counts.get(key) ?? 0;
    counts.set(key, count - 1);
    return count <= 0;
  });
}

export function addedStatements(after: Statement[], before: Statement[]): Statement[] {
  return without(after, before, ({ shape, literals }) => shape.replace(/[ ,;]/g, '') + literals.join('\0'));
}

const ASSERTION =
  /assert|\bexpect\b|^(refute|is\(|is_deeply|ok\()|\.must_|\b(EXPECT|ASSERT|CHECK|REQUIRE)(_[A-Z]+)? ?\(|\brequire\.[A-Z]|\.should\b|\.raises\b/i;
const IMPORT = /^(import|from|use|using|package|#include|require(_relative|_once)?(?= ))\b|\brequire\(§/;

export function isImport({ shape }: Statement): boolean {
  return IMPORT.test(shape);
}

export function isAssertion({ shape }: Statement): boolean {
  return ASSERTION.test(shape) && !IMPORT.test(shape);
}

/** A list of cases, or an expected value that an assertion uses later. */
export function isTableOfCases({ shape, literals }: Statement): boolean {
  return (
    literals.length > 0 &&
    /^for\b.{0,200}(in |of |range [^ ]{0,100})[[({]|parametrize|@(Csv|Value)Source|\.each\b|^\} ?\{|\b(expected\w{0,30}|want|\w{0,30}cases|tests|examples) ?:?=/i.test(
      shape,
    )
  );
}

/** All that the pattern matches in the statements' shapes. By default that is every word. */
export function namesIn(statements: Statement[], pattern = /\w+/g): Set<string> {
  return new Set(statements.flatMap(({ shape }) => shape.match(pattern) ?? []));
}
