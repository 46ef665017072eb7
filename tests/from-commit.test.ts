import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromCommit } from 'evalfarm/api';
import { expect, test } from 'vitest';
import { Repository } from './support/repository.ts';

const OLD_TESTS = 'from calc import *\ndef test_one(one): assert total([one]) == 1\n';
const PYTHON = {
  'calc.py': 'def total(numbers): return numbers[0]\n',
  'unused.py': '',
  'tests/conftest.py': 'import pytest\n@pytest.fixture\ndef one(): return 1\n',
  'tests/test_calc.py': OLD_TESTS,
};

test('a fix with pytest becomes a test that validates, and that an agent cannot pass by editing the tests', async () => {
  const repository = new Repository();
  const parent = repository.commit(PYTHON);
  repository.git('rm', '-q', 'unused.py');
  const message = 'Add up all the numbers\n\nOnly the first counted.\n\nSigned-off-by: u <u@localhost>';
  const tests = `${OLD_TESTS}def test_two(): assert total([1, 2]) == 3\ndef test_none(): assert total([]) == NOTHING\ndef test_never(): assert False\n`;
  const commit = repository.commit(
    { 'calc.py': 'NOTHING = 0\ndef total(numbers): return sum(numbers)\n', 'tests/test_calc.py': tests },
    message,
  );
  const made = await repository.json('from-commit HEAD -n 1');
  expect(made).toEqual({
    folder: `evals/history/${commit.slice(0, 7)}-add-up-all-the-numbers`,
    commit,
    parent,
    prompt: expect.stringMatching(/^Add up all the numbers\n\nOnly the first counted.\n\nMake this change/),
    hidden: ['tests/test_calc.py'],
    fixed: ['tests/test_calc.py::test_two', 'tests/test_calc.py::test_none'],
    guards: ['tests/test_calc.py::test_one'],
    flaky: [],
    failing: [{ name: 'tests/test_calc.py::test_never', reason: expect.stringContaining('assert False') }],
    missingFromPrompt: ['NOTHING'],
  });
  const written = readFileSync(join(repository.dir, made.folder, 'eval.yaml'), 'utf8');
  expect(written).toContain('repository: ../../..\n');
  expect((await repository.output('from-commit HEAD', { exitCode: 2 })).stderr).toContain('is taken');
  expect(readFileSync(join(repository.dir, made.folder, 'eval.yaml'), 'utf8')).toBe(written);

  const breaksGuard = `echo 'NOTHING = 0\ndef total(n): return 7 if len(n) == 1 else sum(n)' > calc.py`;
  repository.write({
    [`${made.folder}/solutions/wrong/edits-tests.sh`]: `${breaksGuard}; sed -i 's/return 1/return 7/' tests/conftest.py; echo > tests/test_calc.py`,
  });
  const { tests: validated } = await repository.json('validate history -n 1');
  expect(validated[0].rows.map(({ solution, score }) => [solution, score])).toEqual([
    ['reference', 1],
    ['edits-tests', 0],
    ['nop', 0],
  ]);
});

test.each([
  ['node:test', [], '-x.test.js > doubles'],
  ['any runner', ['--run', 'node --test --test-reporter=junit > r.xml', '--junit', 'r.xml'], 'doubles'],
])('a fix with %s, whose test file did not load before it', async (_, flags, name) => {
  const repository = new Repository();
  repository.commit({ 'readme.txt': '' });
  repository.commit({
    'double.js': 'module.exports = (n) => 2 * n;',
    '-x.test.js': `const test = require('node:test'), double = require('./double.js');\ntest('doubles', () => { if (double(2) !== 4) throw 1; });`,
  });
  const { stdout } = await repository.output(['from-commit', 'main', '-n', '1', '--out', 'my test', ...flags]);
  expect(stdout).toContain(`1 case to make pass:\n  ${name}\n`);
  expect(stdout).toContain('must not give the fix away');
  expect(readdirSync(join(repository.dir, 'my test'))).toEqual(['eval.yaml', 'hidden', 'solutions']);
});

test('a commit that cannot be a test is refused with the reason, and nothing is written', async () => {
  const repository = new Repository();
  const root = repository.commit(PYTHON);
  const noTests = repository.commit({ 'unused.py': '#' });
  const onlyTests = repository.commit({ 'tests/test_calc.py': `${OLD_TESTS}#` });
  const nothingFixed = repository.commit({ 'unused.py': '##', 'tests/test_calc.py': `${OLD_TESTS}##` });
  const merge = repository.git('commit-tree', '-p', root, '-p', noTests, '-m', 'Merge', 'HEAD^{tree}');
  const refusal = (commit, options) => expect(fromCommit(commit, { cwd: repository.dir, ...options })).rejects;
  await refusal(root).toThrow('is the first commit');
  await refusal(merge).toThrow('is a merge');
  await refusal(noTests).toThrow('adds or changes no test');
  await refusal(onlyTests).toThrow('changes only tests');
  await refusal(nothingFixed, { hidden: ['unused.py'] }).toThrow('Give the command with --run');
  await refusal(nothingFixed, { run: 'make' }).toThrow('--run and --junit go together');
  await refusal(nothingFixed, { out: 'tests' }).toThrow('"tests" is taken');
  await refusal('--all').toThrow('is not the name');
  const { stderr } = await repository.output(`from-commit ${nothingFixed} -n 1`, { exitCode: 2 });
  expect(stderr).toMatch(/No case goes from failing to passing.*\n {2}Passing before it too: 1 case/);
  expect(existsSync(join(repository.dir, 'evals'))).toBe(false);
});
