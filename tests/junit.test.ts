import { junit } from '@evalfarm/suites/authoring';
import { expect, test } from 'vitest';
import { Project, scores } from './support/project.ts';

const FORGED = `<testsuite><testcase classname="test_work" name="test_adds"/></testsuite>`;

test('a declared junit check runs the real runner, and ignores a report that the agent left', async () => {
  const one = (name, reference) => ({
    name,
    prompt: 'p',
    files: { 'run.sh': 'test -f work.py && python3 -m pytest -q --junitxml=out/r.xml' },
    hidden: { 'test_work.py': 'from work import add\ndef test_adds(): assert add(1, 2) == 3\n' },
    checks: { t: { run: 'sh run.sh', junit: 'out/*.xml', support: ['run.sh'], cases: ['test_work::test_adds'] } },
    solutions: { reference },
  });
  const tests = [
    one('solves', 'echo "add = int.__add__" > work.py'),
    one('forges', `mkdir out; echo '${FORGED}' > out/r.xml; chmod 555 out; echo true > run.sh`),
  ];
  const trials = await new Project({ 's.eval.json': JSON.stringify({ tests }) }).sweep('s.eval.json -a reference');
  expect(scores(trials.solves)).toEqual({ 't: test_work::test_adds': 1 });
  expect(trials.forges.checks).toMatchObject([
    { score: 0, reason: 'there is no report at out/*.xml: the command exited with 1' },
  ]);
});

test('junit() reads a report that is larger than the output of a command may be', async () => {
  const cases =
    "import { test } from 'node:test';\ntest('a', (t) => t.diagnostic('x'.repeat(5e6)));\ntest('b', () => x);";
  const group = (context) =>
    junit('/tmp/r.xml', { run: 'node --test --test-reporter=junit t.mjs > /tmp/r.xml' }).group(context);
  const project = new Project().suite({
    name: 'big',
    prompt: 'p',
    hidden: { 't.mjs': cases },
    checks: { t: { group } },
  });
  expect(scores((await project.sweep('s -a nop')).big)).toEqual({ 't: a': 1, 't: b': 0 });
});
