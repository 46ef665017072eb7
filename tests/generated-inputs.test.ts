import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { fixture, Project } from './support/project.ts';

const reasonsOf = ({ checks }) => Object.fromEntries(checks.map(({ name, reason }) => [name, reason]));

describe('in TypeScript', () => {
  const project = new Project({ 'programs.eval.ts': fixture('generated/programs.eval.ts') });
  let trials = {};
  beforeAll(async () => {
    trials = await project.sweep('programs.eval.ts -a nop');
  });

  test('a right program passes, whatever its arguments hold and however long its results are', () => {
    expect(reasonsOf(trials.programs)).toMatchObject({
      right: null,
      'long results': null,
      script: null,
      command: null,
    });
  });

  test.each([
    ['from zero', 'for the input [[-1]]: expected -1, got 0'],
    ['swallows', 'for the input [[]]: expected ValueError, got null'],
    ['exits', 'for the input [[0,0]]: the process exited early with 0'],
    ['missing', expect.stringMatching(/^for the input \[\[]]: .*has no attribute 'absent'$/)],
    ['hangs', expect.stringMatching(/^for the input \[\[(-?\d+,){3}-?\d+]]: timed out$/)],
    ['tires', expect.stringContaining(', but only after other inputs: expected')],
    ['infinite', 'for the input [[]]: expected null, got a result that is not plain data: it holds -Infinity'],
    [
      'state',
      'for the input [{"args":["1"],"files":{"total":null}},{"args":["6"]}]: run 2: line 1: expected "7", got "6"',
    ],
  ])('the failure "%s" names the smallest input', (name, reason) => {
    expect(reasonsOf(trials.programs)[name]).toEqual(reason);
  });

  test("the reference is the oracle, and the agent's code does not find it", () => {
    expect(reasonsOf(trials.reference).direct).toMatch(
      /^for the input \[\[(-1|0),(-1|0),[01]]]: expected [01], got (-1|0)$/,
    );
  });

  test('a regrade gives the same reason', async () => {
    const { run } = await project.json('regrade --test reference');
    const [again] = (await project.output(`export ${run}`)).stdout.trim().split('\n');
    expect(reasonsOf(JSON.parse(again))).toEqual(reasonsOf(trials.reference));
  });
});

test("a broken oracle, generator or comparison is the test's fault, even with no reference", async () => {
  const suite = `import { defineSuite, generated, nodeFunction } from 'evalfarm';
    const fail = () => { throw new Error('slip'); };
    const testWith = (name, options) => ({
      name,
      prompt: 'p',
      files: { 'm.js': 'exports.same = (n) => n' },
      checks: { c: generated({ input: () => [7], program: nodeFunction('m.js', 'same'), oracle: ([n]) => n, ...options }) },
    });
    export default defineSuite({
      name: 's',
      tests: [
        testWith('oracle', { oracle: fail }),
        testWith('input', { input: fail }),
        testWith('compare', { compare: () => {} }),
      ],
    });`;
  const trials = await new Project({ 's.eval.ts': suite }).sweep('s.eval.ts -a nop', { exitCode: 3 });
  const errorWith = (text) => ({ status: 'error', error: { kind: 'check', message: expect.stringContaining(text) } });
  expect(trials).toMatchObject({
    oracle: errorWith('the oracle threw for the input [7]: slip'),
    input: errorWith('the function `input` threw: slip'),
    compare: errorWith('`compare` must return a score'),
  });
});

describe('in YAML', () => {
  const checks = /```yaml\n(.*?)```/s.exec(readFileSync('docs/generated-inputs.md', 'utf8'))[1];
  const solutions = {
    reference: {
      files: {
        'mean.py': 'xs = [int(x) for x in input().split()]\nprint(sum(xs) / len(xs))',
        'stats.py': 'largest = lambda xs: max(xs)',
      },
    },
    right: { rounds: { edits: [{ file: 'mean.py', from: 'sum(xs) / len(xs)', to: 'round(sum(xs) / len(xs), 2)' }] } },
    wrong: { 'from-zero': { edits: [{ file: 'stats.py', from: 'max(xs)', to: 'max(xs) and max([0, *xs])' }] } },
  };
  const projectWith = (checks, solutions) =>
    new Project({ 't/eval.yaml': `prompt: p\n${checks}\nsolutions: ${JSON.stringify(solutions)}\n` });

  test("the manual's example tells right solutions from wrong ones", async () => {
    const { ok, tests } = await projectWith(checks.replace('count: 50', 'count: 10'), solutions).json(
      'validate t -n 1',
    );
    expect(ok).toBe(true);
    expect(reasonsOf(tests[0].rows.find(({ solution }) => solution === 'from-zero'))).toEqual({
      'any numbers': null,
      'any list': 'for the input [[-1]]: expected -1, got 0',
    });
  });

  test.each([
    ['{ generated: { args: [1] } }', solutions, 'needs one thing to try'],
    ['{ run: cat, generated: { stdin: { int: [2, 1] } } }', solutions, 'expected the lower number first'],
    ['{ run: cat, generated: { stdin: a }, tolerance: 1 }', solutions, '"tolerance" needs "compare: number"'],
    ['{ run: cat, generated: { stdin: a } }', { reference: 'true' }, 'must exist and be only files'],
  ])('%s is refused', async (check, given, message) => {
    const { stderr } = await projectWith(`checks: { c: ${check} }`, given).output('validate t --static', {
      exitCode: 2,
    });
    expect(stderr).toContain(message);
  });
});
