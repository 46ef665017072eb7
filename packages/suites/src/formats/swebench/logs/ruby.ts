import { lastMatch, lineParser, withPythonClasses } from './text.ts';

/** "TestSite#test_: builds. = 0.01 s = ." */
export const minitest = lineParser((line) => {
  const mark = Math.max(...['.', 'F', 'E'].map((one) => line.lastIndexOf(one)));
  const equals = line.lastIndexOf('=', mark);
  const idEnd = equals < 0 ? -1 : line.lastIndexOf('. ', equals);
  return idEnd > 0 ? [line.slice(0, idEnd), line[mark] === '.' ? 'PASSED' : 'FAILED'] : undefined;
});

/** "features/a.feature:30  Scenario: builds ...F" */
export const cucumber = lineParser((line) => {
  const idEnd = Math.max(line.lastIndexOf(' ..'), line.lastIndexOf(' .F'));
  if (idEnd < 0) return undefined;
  return [line.slice(0, idEnd), /^ \.+F/.test(line.slice(idEnd)) ? 'FAILED' : 'PASSED'];
});

const TEST_UNIT_MARK = withPythonClasses(/:\s+(\.|[EFO](?!\w))/g);
const TEST_UNIT_STATUSES: Record<string, string> = { '.': 'PASSED', E: 'FAILED', F: 'FAILED', O: 'SKIPPED' };
const TEST_UNIT_LABEL = 'test: ';

/** "test_password:   .: (0.001)" */
export const testUnit = lineParser((line) => {
  const mark = lastMatch(line, TEST_UNIT_MARK);
  if (!mark?.index) return undefined;
  const hasLabel = line.startsWith(TEST_UNIT_LABEL) && mark.index > TEST_UNIT_LABEL.length;
  return [line.slice(hasLabel ? TEST_UNIT_LABEL.length : 0, mark.index), TEST_UNIT_STATUSES[mark[1] ?? ''] as string];
});

/** "rejects a bad name - passed", which the eval script makes from RSpec's JSON. */
export const rspec = lineParser((line) => {
  const [passed, failed] = [line.lastIndexOf(' - passed'), line.lastIndexOf(' - failed')];
  const idEnd = Math.max(passed, failed);
  return idEnd > 0 ? [line.slice(0, idEnd), passed > failed ? 'PASSED' : 'FAILED'] : undefined;
});
