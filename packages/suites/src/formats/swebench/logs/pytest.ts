// The ways in which SWE-bench reads pytest's output. The ids in its data depend on each one's quirks.
import { before, type CaseResult, linesOf, withPythonClasses, wordsOf } from './text.ts';

const STATUSES = ['PASSED', 'FAILED', 'SKIPPED', 'ERROR', 'XFAIL'];
const COUNT = withPythonClasses(/^\[\d+\]$/);
const COLOUR = withPythonClasses(/\[\d+m/g);
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const CONTROL = /[\x01-\x1f]/g;

function startsWithStatus(line: string): boolean {
  return STATUSES.some((status) => line.startsWith(status));
}

/** "SKIPPED [3] test_a.py:7: why" counts skips, and names no case. */
function namesCase([status, id]: string[]): boolean {
  return id !== undefined && !(status === 'SKIPPED' && COUNT.test(id));
}

/** Reads the summary of -rA. An id ends at its first space, and the status is the whole first word. */
export function* pytest(log: string): Generator<CaseResult> {
  for (const line of linesOf(log)) {
    if (!startsWithStatus(line)) continue;
    const words = wordsOf(line.startsWith('FAILED') ? line.replaceAll(' - ', ' ') : line);
    if (namesCase(words)) yield [words[1], words[0]] as CaseResult;
  }
}

/** A parameter that is an absolute path, which may differ from run to run, keeps only its last part. */
export function* pytestWithShortPaths(log: string): Generator<CaseResult> {
  for (const [id, status] of pytest(log)) {
    const [open, close] = [id.indexOf('['), id.lastIndexOf(']')];
    if (open < 0 || close < open) {
      yield [id, status];
      continue;
    }
    const parameter = id.slice(open + 1, close);
    const isPath = /^\/(?!\/)/.test(parameter) && !parameter.includes('*');
    yield [`${id.slice(0, open)}[${isPath ? parameter.slice(parameter.lastIndexOf('/')) : parameter}]`, status];
  }
}

export function matplotlib(log: string): Iterable<CaseResult> {
  return pytest(log.replaceAll('MouseButton.LEFT', '1').replaceAll('MouseButton.RIGHT', '3'));
}

/** Allows colours, spaces in an id, and the status after the id, where old versions of pytest put it. */
export function* pytestWithWholeIds(log: string): Generator<CaseResult> {
  for (const coloured of linesOf(log)) {
    const line = coloured.replace(COLOUR, '').replace(CONTROL, '');
    if (startsWithStatus(line)) {
      const words = wordsOf(line.startsWith('FAILED') ? before(line, ' - ') : line);
      if (namesCase(words)) yield [words.slice(1).join(' '), words[0] as string];
    } else if (STATUSES.some((status) => line.endsWith(status))) {
      const words = wordsOf(line);
      if (words.length > 1) yield [words.slice(0, -1).join(' '), words.at(-1) as string];
    }
  }
}

export function* seaborn(log: string): Generator<CaseResult> {
  for (const line of linesOf(log)) {
    const [first, second] = wordsOf(line);
    if (first === undefined || second === undefined) continue;
    if (line.startsWith('FAILED')) yield [second, 'FAILED'];
    else if (line.includes(' PASSED ')) {
      if (second === 'PASSED') yield [first, 'PASSED'];
    } else if (line.startsWith('PASSED')) yield [second, 'PASSED'];
  }
}
