import {
  type CaseResult,
  hasTwoCharacters,
  isSpace,
  lastMatch,
  linesOf,
  markParser,
  strip,
  withPythonClasses,
  wordsOf,
} from './text.ts';

const TEST_OPTION = withPythonClasses(/-Dtest=(?=\S)/g);

/** Maven names no passing case. So the eval script runs a build for each, and the shell's trace shows its id. */
export function* maven(log: string): Generator<CaseResult> {
  const ids: string[] = [];
  let answered = 0;
  /** Results that came before their command's trace. They go to the commands that are left at the end. */
  const early: string[] = [];
  for (const written of linesOf(log)) {
    const line = strip(written);
    const option = lastMatch(line, TEST_OPTION);
    if (option) ids.push(wordsOf(line.slice(option.index + option[0].length))[0] as string);
    const status = line.endsWith('BUILD SUCCESS') ? 'PASSED' : line.endsWith('BUILD FAILURE') ? 'FAILED' : undefined;
    if (!status) continue;
    if (answered < ids.length) yield [ids[answered++] as string, status];
    else early.push(status);
  }
  for (const [index, id] of ids.slice(answered, answered + early.length).entries()) yield [id, early[index] as string];
}

export const ant = markParser(/^\[junit\]\s+\[(PASS|FAIL|ERR)\]\s+/, { PASS: 'PASSED', FAIL: 'FAILED', ERR: 'FAILED' });

/** "com.example.SetTest > adds PASSED". Other output may push the status to a line of its own. */
export function* gradle(log: string): Generator<CaseResult> {
  let waiting: string | undefined;
  for (const written of linesOf(log)) {
    const line = strip(written);
    // Gradle's own lines, such as "> Task :test FAILED".
    if (line.startsWith('>')) continue;
    const status = ['PASSED', 'FAILED'].find((one) => line.endsWith(one));
    const id = status ? line.slice(0, -status.length - 1) : '';
    if (status && isSpace(line[id.length]) && hasTwoCharacters(id)) {
      yield [id, status];
      waiting = undefined;
    } else if (status === line && waiting !== undefined) {
      yield [waiting, status];
      waiting = undefined;
    } else {
      const words = wordsOf(line);
      if (words.length === 3 && words[1] === '>') waiting = line;
    }
  }
}
