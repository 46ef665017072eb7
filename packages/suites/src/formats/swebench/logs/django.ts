import { before, type CaseResult, linesOf, strip, UnreadableLog, withPythonClasses, wordsOf } from './text.ts';

const PASS_ENDINGS = [' ... ok', ' ... OK', ' ...  OK'];
/** This case's output spans lines, and SWE-bench counts it as passed wherever it is named. */
const VERSION_CASE = '--version is equivalent to version';
/** In one instance, a migration's output ends on the line of a case. */
const MIGRATION = 'Applying sites.0002_alter_domain_unique...';

const SET_UP_REPORT = withPythonClasses(/\s\.\.\.\sTesting against Django installed in /g);
const SET_UP_REPORT_END = / silenced\)\.\nok(?=\n|$)/g;
const SERVER_ERROR = withPythonClasses(/\s\.\.\.\sInternal Server Error: \//g);
const SYSTEM_CHECK = withPythonClasses(/\s\.\.\.\sSystem check identified no issues \(0 silenced\)\nok(?=\n|$)/g);
/** How much of an interruption's start can stand on the line before its message. */
const DOTS = ' ...'.length;

/** Reads the output of Django's runner with --verbosity 2. */
export function* django(log: string): Generator<CaseResult> {
  let running: string | undefined;
  for (const written of linesOf(log)) {
    let line = strip(written);
    if (line.includes(VERSION_CASE)) yield [VERSION_CASE, 'PASSED'];
    if (line.includes(' ... ')) running = before(line, ' ... ');

    const ending = PASS_ENDINGS.find((one) => line.endsWith(one));
    if (ending) {
      if (line.startsWith(`${MIGRATION}test_no_migrations`)) line = line.slice(MIGRATION.length);
      yield [line.slice(0, -ending.length), 'PASSED'];
    }
    if (line.includes(' ... skipped')) yield [before(line, ' ... skipped'), 'SKIPPED'];
    yield* failures(line, 'FAIL', 'FAILED');
    yield* failures(line, 'ERROR', 'ERROR');
    // The case printed something, so its verdict is on a later line.
    if (line.startsWith('ok') && running !== undefined) yield [running, 'PASSED'];
  }

  yield* interrupted(log, SET_UP_REPORT, (from) => {
    const end = find(log, SET_UP_REPORT_END, from);
    return end ? { end: end.index + end[0].length } : { resumeAt: log.length };
  });
  yield* interrupted(log, SERVER_ERROR, (from) => {
    const lineEnd = log.indexOf('\n', from);
    if (lineEnd < 0) return { resumeAt: log.length };
    const isPass = lineEnd > from && /^\/\nok\n?$/.test(log.slice(lineEnd - 1, lineEnd + 4));
    return isPass ? { end: lineEnd + 3 } : { resumeAt: Math.max(from, lineEnd - DOTS) };
  });
  yield* interrupted(log, SYSTEM_CHECK, (end) => ({ end }));
}

function* failures(line: string, word: string, status: string): Generator<CaseResult> {
  if (line.endsWith(` ... ${word}`)) yield [before(line, ` ... ${word}`), status];
  if (!line.startsWith(`${word}:`)) return;
  const [, id] = wordsOf(line);
  if (id === undefined) throw new UnreadableLog(`a line starts with "${word}:" and names no case`);
  yield [id, status];
}

/** Cases with a message of Django's between their name and "ok". `finish` looks for that "ok" after the message's start. */
function* interrupted(
  log: string,
  start: RegExp,
  finish: (from: number) => { end: number } | { resumeAt: number },
): Generator<CaseResult> {
  let match = find(log, start, 0);
  while (match) {
    const found = finish(match.index + match[0].length);
    if ('end' in found) {
      const lineStart = match.index === 0 ? 0 : log.lastIndexOf('\n', match.index - 1) + 1;
      yield [log.slice(lineStart, match.index), 'PASSED'];
    }
    match = find(log, start, 'end' in found ? found.end + 1 : found.resumeAt);
  }
}

function find(log: string, pattern: RegExp, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(log);
}
