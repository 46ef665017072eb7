import { messageOf } from '@evalfarm/shared/text';
import { SaxesParser } from 'saxes';
import {
  type CaseResult,
  lastMatch,
  lineParser,
  markParser,
  UnreadableLog,
  withoutDuration,
  withPythonClasses,
} from './text.ts';

const REDIS_FILE = withPythonClasses(/(?<!\s)\s+in\s+\S+$/);

export const redis = markParser(
  /^\[(ok|err|skip|ignore)\]:\s/,
  { ok: 'PASSED', err: 'FAILED', skip: 'SKIPPED', ignore: 'SKIPPED' },
  (rest, status) => (status === 'FAILED' ? withoutDuration(rest).replace(REDIS_FILE, '') : withoutDuration(rest)),
);

/** The output of "make check". */
export const automake = markParser(/^(PASS|FAIL):\s/, { PASS: 'PASSED', FAIL: 'FAILED' });

export const micropython = markParser(/^(pass|FAIL|skip)\s+/, { pass: 'PASSED', FAIL: 'FAILED', skip: 'SKIPPED' });

const GOOGLETEST_MARK = withPythonClasses(/\[\s*(OK|FAILED)\s*\]\s/g);
const GOOGLETEST_DURATION = withPythonClasses(/\s\(/g);

/** "1: [       OK ] SetTest.Adds (0 ms)" */
export const googletest = lineParser((line) => {
  const duration = line.endsWith(')') ? lastMatch(line, GOOGLETEST_DURATION) : undefined;
  const start = line.slice(0, duration?.index ?? 0);
  const mark = lastMatch(start, GOOGLETEST_MARK);
  return mark && [start.slice(mark.index + mark[0].length), mark[1] === 'OK' ? 'PASSED' : 'FAILED'];
});

const DOCTEST_END = '</doctest>';
/** Python's parser follows an older edition of XML, in which a name cannot hold a symbol. */
const XML_NAME = /^[\p{L}\p{N}\p{M}_.:·-]+$/u;

interface XmlElement {
  name: string;
  /** Whether it is, or holds, an expression that did not succeed. */
  hasFailure: boolean;
  /** The range of the report's subcases that are inside it. */
  from: number;
  to: number;
}

/** Reads the XML of doctest's -s -r=xml. Only subcases are results. */
export function* doctest(log: string): Generator<CaseResult> {
  const start = log.indexOf('<doctest');
  if (start < 0) return;
  const end = log.indexOf(DOCTEST_END, start);
  if (end < 0) throw new UnreadableLog("doctest's report has no end");
  const { cases, subcases } = readDoctestReport(log.slice(start, end + DOCTEST_END.length));
  for (const { name, from, to } of cases) {
    for (const subcase of subcases.slice(from, to))
      yield [`${name} > ${subcase.name}`, subcase.hasFailure ? 'FAILED' : 'PASSED'];
  }
}

function readDoctestReport(xml: string): { cases: XmlElement[]; subcases: XmlElement[] } {
  const [open, cases, subcases]: [XmlElement[], XmlElement[], XmlElement[]] = [[], [], []];
  const parser = new SaxesParser({ xmlns: true });
  parser.on('opentag', ({ name: tag, attributes }) => {
    if (![tag, ...Object.keys(attributes)].every((one) => XML_NAME.test(one))) parser.fail('a name is not allowed.');
    const { name, success } = attributes;
    const hasFailure = tag === 'Expression' && success?.value !== 'true';
    const element = { name: name?.value ?? 'None', hasFailure, from: subcases.length, to: subcases.length };
    open.push(element);
    if (tag === 'TestCase') cases.push(element);
    if (tag === 'SubCase') subcases.push(element);
  });
  parser.on('closetag', () => {
    const [element, parent] = [open.pop() as XmlElement, open.at(-1)];
    element.to = subcases.length;
    if (parent) parent.hasFailure ||= element.hasFailure;
  });
  try {
    parser.write(xml).close();
  } catch (error) {
    throw new UnreadableLog(`doctest's report is not valid XML: ${messageOf(error)}`);
  }
  return { cases, subcases };
}
