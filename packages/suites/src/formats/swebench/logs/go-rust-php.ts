import {
  beforeParentheses,
  type CaseResult,
  hasTwoCharacters,
  indentOf,
  lineParser,
  linesOf,
  markParser,
  withPythonClasses,
  wordsOf,
} from './text.ts';

/** "--- PASS: TestAdd/empty (0.00s)" */
export const goTest = markParser(
  /^--- (PASS|FAIL|SKIP): /,
  { PASS: 'PASSED', FAIL: 'FAILED', SKIP: 'SKIPPED' },
  beforeParentheses,
);

/** "test set::adds ... ok" */
export const cargo = lineParser((line) => {
  const [label, id = '', dots, verdict, more] = wordsOf(line);
  if (label !== 'test' || dots !== '...' || more !== undefined) return undefined;
  return verdict === 'ok' ? [id, 'PASSED'] : verdict === 'FAILED' ? [id, 'FAILED'] : undefined;
});

const PHPUNIT_STATUSES: Record<string, string> = { '✔': 'PASSED', '✘': 'FAILED', '↩': 'SKIPPED' };
const STARTS_WITH_WORD = withPythonClasses(/^\w/);

/** Reads --testdox, where cases stand under a heading such as "Round (Tests\Round)". */
export function* phpunit(log: string): Generator<CaseResult> {
  // Before the first heading, the ids in the data have Python's word for nothing.
  let heading = 'None';
  for (const line of linesOf(log)) {
    const title = beforeParentheses(line) ?? '';
    if (STARTS_WITH_WORD.test(title) && hasTwoCharacters(title)) heading = title;
    const indent = indentOf(line);
    const [status, rest] = [PHPUNIT_STATUSES[line.charAt(indent)], line.slice(indent + 1)];
    if (status) yield [`${heading} > ${rest.slice(indentOf(rest))}`, status];
  }
}
