// The official grader is Python, whose white space, digits and letters are not those of JavaScript.
// The agent's code can print anything, so all reading of a log takes time in proportion to its length.

/** A case's id and its status, such as PASSED. A later result for the same id replaces an earlier one. */
export type CaseResult = [id: string, status: string];
export type LogParser = (log: string) => Iterable<CaseResult>;

/** The official parser raises an exception on such a log, which leaves the instance unresolved. */
export class UnreadableLog extends Error {}

const SPACES = String.raw`\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`;
const CLASSES: Record<string, string> = {
  s: `[${SPACES}]`,
  S: `[^${SPACES}]`,
  d: String.raw`\p{Nd}`,
  w: String.raw`[\p{L}\p{N}_]`,
};

/** Gives \s, \S, \d and \w their meaning in Python. They must not stand inside brackets. */
export function withPythonClasses({ source, flags }: RegExp): RegExp {
  const translated = source.replace(/\\(.)/g, (written, letter: string) => CLASSES[letter] ?? written);
  return new RegExp(translated, /\\[dw]/.test(source) ? `${flags}u` : flags);
}

const SPACE = withPythonClasses(/\s/);
const NOT_SPACE = withPythonClasses(/\S/);
const WORD = withPythonClasses(/\S+/g);

export function isSpace(character: string | undefined): boolean {
  return character !== undefined && SPACE.test(character);
}

export function indentOf(line: string): number {
  const first = line.search(NOT_SPACE);
  return first < 0 ? line.length : first;
}

export function strip(line: string): string {
  const start = indentOf(line);
  let end = line.length;
  while (end > start && isSpace(line[end - 1])) end--;
  return line.slice(start, end);
}

export function wordsOf(line: string): string[] {
  return line.match(WORD) ?? [];
}

export function* linesOf(log: string): Generator<string> {
  let start = 0;
  for (let end = log.indexOf('\n'); end >= 0; end = log.indexOf('\n', start)) {
    yield log.slice(start, end);
    start = end + 1;
  }
  yield log.slice(start);
}

/** `pattern` must be global. */
export function lastMatch(text: string, pattern: RegExp): RegExpExecArray | undefined {
  let last: RegExpExecArray | undefined;
  for (const match of text.matchAll(pattern)) last = match;
  return last;
}

export function before(text: string, separator: string): string {
  const index = text.indexOf(separator);
  return index < 0 ? text : text.slice(0, index);
}

/** For "name (remark)", the name. */
export function beforeParentheses(text: string): string | undefined {
  const index = text.endsWith(')') ? text.lastIndexOf(' (', text.length - 4) : -1;
  return index > 0 ? text.slice(0, index) : undefined;
}

export function hasTwoCharacters(text: string): boolean {
  return [...text.slice(0, 3)].length >= 2;
}

/** A parser for a runner that gives each result a line. `read` gets the line without the white space around it. */
export function lineParser(read: (line: string) => CaseResult | undefined): LogParser {
  return function* (log) {
    for (const line of linesOf(log)) {
      const result = read(strip(line));
      if (result) yield result;
    }
  };
}

/** A parser for lines that start with a mark of the status. `start` captures the mark, and the id follows it. */
export function markParser(
  start: RegExp,
  statuses: Record<string, string>,
  idOf: (rest: string, status: string) => string | undefined = (rest) => rest,
): LogParser {
  const pattern = withPythonClasses(start);
  return lineParser((line) => {
    const [whole = '', mark = ''] = pattern.exec(line) ?? [];
    const status = statuses[mark];
    if (!status) return undefined;
    const id = idOf(line.slice(whole.length), status);
    return id === undefined ? undefined : [id, status];
  });
}

/** Returns a function that removes an ending, such as a duration, unless nothing else would be left. */
export function endingRemover(ending: RegExp): (text: string) => string {
  const pattern = withPythonClasses(ending);
  return (text) => text.slice(0, 1) + text.slice(1).replace(pattern, '');
}

/** Removes an ending such as " (12 ms)". */
export const withoutDuration = endingRemover(/\s\(\d+\s*m?s\)$/);
