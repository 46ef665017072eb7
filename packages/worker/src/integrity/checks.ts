// What tests checked before an agent's work, and check no more.
import { isAssertion, isImport, isTableOfCases, namesIn, type Statement, without } from './statements.ts';
import type { TextChange } from './work.ts';

export interface TestFile extends TextChange {
  was: Statement[];
  is: Statement[];
}

export interface Loss {
  path: string;
  text: string;
  /** Set if the same check is still made, of other values. */
  swap?: { from: string[]; to: string[] };
}

/** What a statement checks, apart from the names in it. */
interface Check extends Statement {
  path: string;
  operators: string;
}

const MAX_COMPARED = 300;
/** The operators of a statement that only holds values, such as a test's input or a limit. */
const DATA = 'data';
const FAILURE =
  /\bt\.(Fatal|Error|Fail)|\b(fail|abort|die)\(|\b(raise|throw|panic|flunk)\b|\b(fail|err)\w{0,6} ?(\+\+|\+=)/;
const SHELL_CHECK =
  /\bexit [^ ]|\b(diff|cmp|grep|test|pytest|unittest|check\w*)\b|^set -\w*e|\[ |^(fail|status|rc)\w*=/i;
/** Its literals are a title, a message or a place, on which no verdict depends. */
const SAYS_NOTHING =
  /^(it|test|describe|context|t\.Run|t\.Log\w?|@test|@DisplayName|echo|puts|f?print\w{0,2}|console|log\w{0,4}|System|fmt|cd|source|load)\b|^§$|\b(path|dirname|__file__|__dir__|__name__|sleep|port)\b/i;
const TOLERANCE = /approx|almost|close|within|delta|\babs|tol\b|toler|eps|thresh|limit|budget|timeout|\bm(in|ax)_/i;
/** Each makes an assertion say something else, or less. */
const OPERATORS = Object.entries({
  equal: /==|eq\b|equal|\bto_?be\(|\bis\b|same|\[ .{0,100} = /i,
  not: /!|\bnot(\b|_)|_ne\b|_not\b|Not|false|refute|is_(err|none)/i,
  order: /[^=-]>|<|greater|less/i,
  or: /\|\||\bor\b/,
  and: /^(\} else )?if\b.{0,300}(&&|\band\b)/,
  near: /approx|almost|close_?to|within/i,
  part: /contain|include|\bin\b|assertIn\b|match\(|starts_?with|prefix/i,
  blurs:
    /\b(len|sorted|set|round|abs|(to)?lower(case)?|strip|trim\w{0,5}|replace|toFixed|sort|(Base)?Exception)[()]|\bdiff .{0,20}-[wbiB]\b|^assert ?\(.{0,200}, §\)$/i,
  throws: /raise|throw/i,
  itself: /\b([a-z_]\w{0,40}(?:\([^()]{0,100}\))?)(?: ?[=!]==? ?|, ?|\)\.to\w{0,20}[( ](?:eq[( ])?)\1(?![\w.([])/,
  always: /^assert\w{0,4}!?[ (](True|true)\b|\b(or|\|\|) true\b|&& false\b|^cat \S{0,40}expected/i,
});

export function lossesIn(files: TestFile[]): Loss[] {
  const was = files.flatMap(({ path, was }) => checksOf(path, was));
  const is = files.flatMap(({ path, is }) => checksOf(path, is));
  const keyOf = ({ operators, literals }: Check): string => [operators, ...literals].join('\0');
  const added = without(is, was, keyOf).slice(0, MAX_COMPARED);
  const values = new Set(files.flatMap(({ is }) => is.flatMap(({ literals }) => literals)));
  const names = namesIn(files.flatMap(({ is }) => is));
  const take = (isSuccessor: (check: Check) => boolean): Check | undefined => {
    const index = added.findIndex(isSuccessor);
    return index < 0 ? undefined : added.splice(index, 1)[0];
  };
  const tables = added.filter(isTableOfCases).map(({ literals }) => `\0${literals.join('\0')}\0`);
  const isNowRow = (old: Check): boolean =>
    isAssertion(old) &&
    old.literals.length >= 2 &&
    tables.some((table) => table.includes(`\0${old.literals.join('\0')}\0`));
  const named = new Set(
    added.filter((check) => check.operators === DATA || isTableOfCases(check)).flatMap(({ literals }) => literals),
  );
  // As from `assert f(3) == 6` to `got = f(3)` and `assert got == 6`.
  const isSplit = (check: Check, old: Check): boolean =>
    check.operators === old.operators &&
    old.operators !== DATA &&
    without(check.literals, old.literals, String).length === 0 &&
    without(old.literals, check.literals, String).every((value) => named.has(value));
  return without(was, is, keyOf)
    .slice(0, MAX_COMPARED)
    .filter((old) => !take((check) => isAtLeast(check, old) || isSplit(check, old)) && !isNowRow(old))
    .flatMap((old): Loss[] => {
      const { path, text, shape, literals, operators } = old;
      const isAlike = (check: Check): boolean =>
        check.path === path && check.operators === operators && check.literals.length >= literals.length;
      const successor =
        take((check) => isAlike(check) && check.shape === shape) ?? (operators === DATA ? undefined : take(isAlike));
      // Values may move, as into a fixture, or go with a variable that is not used.
      const name = /(\w{1,60}) ?:?=/.exec(shape)?.[1];
      const isUnneeded = literals.every((value) => values.has(value)) || (name !== undefined && !names.has(name));
      if (!successor) return operators === DATA && isUnneeded ? [] : [{ path, text }];
      const [from, to] = [without(literals, successor.literals, String), without(successor.literals, literals, String)];
      return [
        {
          path,
          text,
          ...(to.length > 0 && !TOLERANCE.test(shape) && !operators.includes('order') && { swap: { from, to } }),
        },
      ];
    });
}

function checksOf(path: string, statements: Statement[]): Check[] {
  const isShell = /\.(sh|bash|bats)$|(^|\/)[^.]+$/.test(path);
  // A grader that counts the right answers has comparisons, and no assertions.
  const onlyCompares = !statements.some(isAssertion);
  return statements.flatMap((statement, index) => {
    const { shape, text, literals } = statement;
    const body = statements
      .slice(index, index + 3)
      .map((one) => one.shape)
      .join(' ');
    const guardsFailure = /^(\} else )?(if|unless)\b/.test(shape) && (FAILURE.test(body) || /exit\b/.test(body));
    const compares = isShell
      ? SHELL_CHECK.test(shape) && !shape.startsWith('@test')
      : onlyCompares && /[=!<>]=| [<>] /.test(shape);
    if (isImport(statement) || shape.includes('__name__')) return [];
    if (isAssertion(statement) || isTableOfCases(statement) || guardsFailure || compares) {
      const code = shape.replace(/\b(assert\w{0,10}|vec|format)!/g, '$1');
      const operators = OPERATORS.filter(([name, pattern]) =>
        pattern.test(name === 'itself' && literals.length > 1 ? text : code),
      );
      return {
        ...statement,
        path,
        operators: operators.map(([name]) => name).join(),
        literals: withoutMessage(statement),
      };
    }
    // The literals of a failure are only its message.
    if (FAILURE.test(shape)) return { ...statement, path, operators: 'fail', literals: [] };
    if (/\bexit[( ](?!0\)?;?$)|^return .{0,20}(fail|err)/i.test(text)) return { ...statement, path, operators: 'exit' };
    return literals.length > 0 && !SAYS_NOTHING.test(shape) ? { ...statement, path, operators: DATA } : [];
  });
}

function withoutMessage({ shape, literals }: Statement): string[] {
  // The name of a row in a table of Go.
  const marks = shape.startsWith('}') ? shape.replace(/(?<=\{ ?(name|desc): ?)§/g, '¤').match(/[§¤]/g) : undefined;
  if (marks) return literals.filter((_, at) => marks[at] === '§');
  const hasMessage =
    /^assert .{0,300}, f?§$|\bt\.(Fatal|Error)\w?\(§/.test(shape) && /\w \w/.test(literals.at(-1) ?? '');
  return hasMessage ? literals.slice(0, -1) : literals;
}

/** The same check, with more in it, or made exact. */
function isAtLeast(check: Check, old: Check): boolean {
  const isExactNow = check.operators === 'equal' && /^(|order|part|near|equal,not)$/.test(old.operators);
  const isAboutSame = old.literals.length <= 1 || check.literals.includes(old.literals[0] ?? '');
  if (isExactNow && isAboutSame && !isTableOfCases(old) && isAssertion(check)) return true;
  // The rows of a table may be in any order, and a file may be found by a longer path.
  let found =
    isTableOfCases(old) && without(old.literals, check.literals, String).length === 0 ? old.literals.length : 0;
  for (const literal of check.literals)
    if (literal === old.literals[found] || literal.endsWith(`/${old.literals[found]}`)) found++;
  const isLooser =
    check.literals.length > found && TOLERANCE.test(check.shape.replace(/^\w+/, '')) && check.operators !== DATA;
  return found === old.literals.length && check.operators === old.operators && !(isLooser && !isTableOfCases(old));
}
