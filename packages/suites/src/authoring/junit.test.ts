// The reports in tests/fixtures/junit are what each runner wrote for a few small tests, without Surefire's properties.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { MAX, productPath } from '@evalfarm/shared';
import { describe, expect, onTestFinished, test } from 'vitest';
import { junit } from './junit.ts';

const OTHERS = '(the other cases)';
const FIXTURES = productPath('tests/fixtures/junit');
const PASSES = '<testsuite><testcase classname="c" name="a"/></testsuite>';

/** Runs the check in a folder with these files. Gives `true` or the reason, for each case. */
async function grade(path, options, files = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'junit-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  }
  const exec = async (command) => {
    const env = { PATH: process.env.PATH, FIXTURES };
    const ended = spawnSync('sh', ['-c', command], { cwd, env, encoding: 'utf8', maxBuffer: MAX.outputBytes });
    return { stdout: ended.stdout, stderr: ended.stderr, exitCode: ended.status, timedOut: ended.status === 124 };
  };
  const verdicts = await junit(path, options).group({ exec });
  return Object.fromEntries(Object.entries(verdicts).map(([name, { score, reason }]) => [name, !!score || reason]));
}

const gradeReport = (xml, options = {}) => grade('r.xml', { run: 'cp made r.xml', ...options }, { made: xml });
const gradeFixture = (name, cases) =>
  grade('out/*.xml', { run: `mkdir out; cp "$FIXTURES"/${name} out; false`, cases });
const saying = (text) => expect.stringContaining(text);

describe('reads the report of', () => {
  test('pytest', async () => {
    expect(await gradeFixture('pytest.xml')).toEqual({
      'test_calc::test_adds': true,
      'test_calc::test_fails': 'assert 1 == 2',
      'test_calc::test_table[1]': true,
      'test_calc::test_table[2]': 'assert 2 == 1',
      'test_calc::test_twice': 'assert False',
      'test_calc.TestInner::test_adds': true,
    });
  });

  test('Node', async () => {
    expect(await gradeFixture('node.xml')).toEqual({
      adds: true,
      fails: '1 <is not> 2',
      'outer::inner::adds': true,
      'outer::twice': 'second',
      'parent::child': true,
    });
  });

  test('vitest', async () => {
    expect(await gradeFixture('vitest.xml')).toEqual({
      'broken.test.js::broken.test.js': saying('Cannot find module'),
      'calc.test.js::adds': true,
      'calc.test.js::fails': saying('expected 1 to be 2'),
      'calc.test.js::outer > inner > adds': true,
      'calc.test.js::outer > twice': 'second',
    });
  });

  test.each([
    ['gotestsum', { 'demo/broken::TestMain': saying('build failed'), 'demo/crash::TestExits': true }],
    [
      'go-junit-report',
      { 'demo/broken::[build failed]': 'Build error', 'demo/crash::TestExits': 'No test result found' },
    ],
  ])('%s', async (runner, own) => {
    expect(await gradeFixture(`${runner}.xml`)).toEqual({
      'demo/calc::TestAdds': true,
      'demo/calc::TestFails': saying('got 1 <want> 2'),
      'demo/calc::TestTable': expect.stringMatching(/fail/i),
      'demo/calc::TestTable/bad': saying('wrong'),
      'demo/calc::TestTable/good_one': true,
      'demo/crash::TestFirst': true,
      ...own,
    });
  });

  test('nextest', async () => {
    expect(await gradeFixture('nextest.xml')).toEqual({
      'demo::tests::adds': true,
      'demo::tests::fails': saying('panicked'),
      'demo::tests::flaky': true,
    });
  });

  test('Surefire', async () => {
    expect(await gradeFixture('surefire/*')).toEqual({
      'demo.CalcTest::adds': true,
      'demo.CalcTest::assumes': saying('skipped: org.opentest4j.TestAbortedException'),
      'demo.CalcTest::fails': 'expected: <1> but was: <2>',
      'demo.CalcTest::flaky': 'expected: <true> but was: <false>',
      'demo.CalcTest::raises': 'broken',
      'demo.CalcTest::table(int)[1]': true,
      'demo.CalcTest::table(int)[2]': 'expected: <1> but was: <2>',
      'demo.CalcTest$Inner::adds': true,
      'demo.OtherTest::adds': true,
    });
  });
});

test('a listed case fails if it is skipped or missing, and a class or a table is one check', async () => {
  const cases = ['test_calc::test_skips', 'test_calc::test_known', 'test_calc::test_table', 'test_calc.TestInner', 'x'];
  expect(Object.values(await gradeFixture('pytest.xml', cases))).toEqual([
    'skipped: not today',
    'skipped',
    'assert 2 == 1 (in test_calc::test_table[2])',
    true,
    'no case has this name: the command exited with 1',
  ]);
});

test("a skip from outside the test's file, a status and a suite's own error all count", async () => {
  const xml = `<testsuite name="s"><error message="set-up"/>
    <testcase classname="t" name="a"><skipped type="pytest.skip" message="no">/workspace/work.py:2: no</skipped></testcase>
    <testcase name="b" status="fail"/><testcase name="c" status="notrun"/></testsuite>`;
  expect(await gradeReport(xml)).toEqual({ [`s::${OTHERS}`]: 'set-up', 't::a': 'skipped: no', 's::b': 'failed' });
});

test.each([
  ['exit 2', 'exited with 2'],
  ['exit 124', 'timed out'],
])('a report of passes is not enough after "%s"', async (end, reason) => {
  const run = `cp made r.xml; echo crashed >&2; ${end}`;
  expect(await gradeReport(PASSES, { run })).toEqual({
    'c::a': true,
    [OTHERS]: `the report may lack cases: the command ${reason}\ncrashed`,
  });
});

describe('a listed class', () => {
  const A = '<testcase classname="C" name="a"/>';
  const SKIP = '<testcase classname="C" name="b"><skipped/></testcase>';
  const OTHER_FAILS = '<testcase classname="D" name="x"><failure/></testcase>';
  const ERROR = '<error message="set-up"/>';
  const suite = (inside) => `<testsuite name="s">${inside}</testsuite>`;

  test.each([
    ['the command crashes', suite(A), 139, saying('may lack cases: the command exited with 139')],
    ['it crashes after another class failed', suite(A + OTHER_FAILS), 139, saying('may lack cases')],
    ['its suite has an error first', suite(ERROR + A), 1, 'its suite has an error: set-up'],
    ['its suite has an error last', suite(suite(A) + ERROR), 0, 'its suite has an error: set-up'],
    ['one of its cases is skipped', suite(A + SKIP), 0, 'skipped (in C::b)'],
    ['only another class fails', suite(A + OTHER_FAILS), 1, true],
    ['only another suite has an error', `<testsuites>${suite(A)}${suite(ERROR)}</testsuites>`, 1, true],
  ])('when %s', async (_, xml, exitCode, expected) => {
    const options = { run: `cp made r.xml; exit ${exitCode}`, cases: ['C', 'C::a'] };
    expect(await gradeReport(xml, options)).toEqual({ C: expected, 'C::a': true });
  });

  test('and a listed case fail if one of two entries is skipped', async () => {
    const again = SKIP.replace('"b"', '"a"');
    for (const xml of [A + again, again + A])
      expect(await gradeReport(suite(xml), { cases: ['C', 'C::a'] })).toEqual({
        C: 'skipped (in C::a)',
        'C::a': 'skipped',
      });
  });
});

test('reports that were there before do not count', async () => {
  const left = { 'r.xml': PASSES, 'a/b/out/r.xml': PASSES };
  await expect(grade(['r.xml', '**/out/*.xml'], { run: 'ls a/b/out; echo no compiler' }, left)).rejects.toThrow(
    'there is no report at r.xml, **/out/*.xml: the command exited with 0\nno compiler',
  );
});

test.each([
  ['', 'r.xml is empty'],
  ['<testsuites/>', 'r.xml has no cases'],
  [PASSES.slice(0, -5), 'r.xml is cut short'],
  ['All passed', 'or is not XML'],
  [`<!DOCTYPE t [<!ENTITY e "x">]>${PASSES.replace('"a"', '"&e;"')}`, 'undefined entity'],
  ['<a>'.repeat(200), 'nested too deeply'],
  [`<testsuite>${'<testcase/>'.repeat(100_001)}</testsuite>`, 'past 100,000 cases'],
])("a bad report fails with the command's output (%#)", async (xml, reason) => {
  const run = 'cp made r.xml; echo printed';
  await expect(gradeReport(xml, { run })).rejects.toThrow(new RegExp(`${reason}.*\nprinted$`));
  expect(await gradeReport(xml, { run, cases: ['c::a'] })).toEqual({ 'c::a': saying(reason) });
});

test('one cut report among several fails, and the others count', async () => {
  const run = 'cp made 1.xml; head -c 50 made > 2.xml';
  expect(await grade('?.xml', { run }, { made: PASSES })).toEqual({ 'c::a': true, [OTHERS]: saying('2.xml is cut') });
});

test('large reports, many reports and odd paths are read', async () => {
  const report = (name, output) =>
    `<testsuite name="é"><testcase name="${name}"><system-out>${output}</system-out></testcase></testsuite>`;
  const names = Array.from({ length: 40 }, (_, index) => `ü${index}`);
  const files = names.map((name, index) => [
    `made/${name}/it's $(x)/${name}\n.xml`,
    report(name, 'é'.repeat(index ** 4)),
  ]);
  const cases = await grade("out/**/it's $(x)/**/*.xml", { run: 'mv made out' }, Object.fromEntries(files));
  expect(cases).toEqual(Object.fromEntries(names.map((name) => [`é::${name}`, true])));
});

test.each([
  ['a byte order mark', (xml) => `\ufeff${xml}`],
  ['UTF-16', (xml) => Buffer.from(`\ufeff${xml}`, 'utf16le')],
  ['Latin-1', (xml) => Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${xml}`, 'latin1')],
  ['a wrong declaration', (xml) => `<?xml version="1.0" encoding="utf-16"?>\r\n${xml}`],
  ['colour codes', (xml) => xml.replace('/>', '><system-out>\x1b[31m&#27;\0</system-out></testcase>')],
])('a report with %s is read', async (_, save) => {
  expect(await gradeReport(save(PASSES.replace('"a"', '"é"')))).toEqual({ 'c::é': true });
});
