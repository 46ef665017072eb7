import { evalNode, evalPython } from 'evalfarm';
import { beforeAll, describe, expect, test } from 'vitest';
import { Project } from './support/project.ts';

describe('validate --mutate', () => {
  const ADULT = 'def adult(age):\n    return age >= 18\n';
  const loose = async (context) => evalPython(context, 'from m import adult\nadult(19) and not adult(3)');
  const tight = async (context) => evalPython(context, 'from m import adult\nadult(18) and not adult(17)');
  const one = (name, checks, reference, more) => ({ name, prompt: 'p', checks, solutions: { reference }, ...more });
  const mark = (to) => ({ file: 'm.py', from: 'return age >= 18', to, reason: 'nobody is 18' });
  const project = new Project().suite(
    one(
      'edits',
      { loose },
      { edits: [{ file: 'm.py', from: 'None', to: 'age >= 18' }] },
      {
        files: { 'm.py': 'UNTOUCHED = "é", 1 + 2\ndef adult(age):\n    return None\n' },
        equivalentMutants: [mark('return age >= 19'), mark('return age < 18')],
      },
    ),
    one('script', { tight }, `set -e; printf '${ADULT}' > m.py; python3 -m compileall -q m.py; cd /; exit 0`, {
      equivalentMutants: [mark('return age > 18')],
    }),
    one(
      'loops',
      {
        ends: async ({ exec }) => (await exec('node m.js', { timeoutMs: 3_600_000 })).stdout === 'done\n',
        later: async (context) => evalNode(context, 'return require("fs").existsSync("m.js")'),
      },
      { edits: [{ file: 'm.js', from: 'throw 0;', to: 'break;' }] },
      { files: { 'm.js': 'while (true) {\n  throw 0;\n}\nconsole.log("done");\n' }, hidden: { 'h.txt': '' } },
    ),
    {
      name: 'steps',
      steps: [
        { prompt: 'p', checks: { loose } },
        { prompt: 'q', checks: { tight } },
      ],
      solutions: {
        reference: [{ files: { 'm.py': ADULT } }, `grep -q 'age >= 18' m.py && sed -i '1i UNUSED = True' m.py`],
      },
    },
    one('by-text', { same: async ({ read }) => (await read('m.py')) === 'x = 1\n' }, 'echo "x = 1" > m.py'),
    one('no-code', { same: async ({ read }) => (await read('out')) === '1\n' }, 'echo 1 > out'),
  );
  let validation = {};
  const testNamed = (name) => validation.tests.find(({ test }) => test === name);
  const verdicts = (name) =>
    testNamed(name).mutation.mutants.map(({ mark, status, detail }) => [mark.to, status, detail]);
  beforeAll(async () => {
    validation = await project.json('validate s --mutate -n 1 --min-killed 0.9', { exitCode: 1 });
  }, 300_000);

  test('mutates only the lines that the reference wrote, and finds a stale mark', () => {
    expect(verdicts('edits')).toEqual([
      ['return age > 18', 'survived', null],
      ['return age >= 19', 'equivalent', 'nobody is 18'],
    ]);
    expect(testNamed('edits').mutation.mutants[0].diff).toContain('+    return age > 18');
    expect(testNamed('edits').problems).toEqual([expect.stringMatching(/^no mutant matches .*age < 18/)]);
  });

  test('mutates what a script wrote, and finds a mark that the checks disprove', () => {
    expect(testNamed('script').mutation).toMatchObject({ killed: 2, survived: 0, shareKilled: 1 });
    expect(testNamed('script').problems).toEqual([expect.stringContaining('marked as equivalent, but fails "tight"')]);
  });

  test("cuts off an endless loop despite the check's own timeout, and runs no later check", async () => {
    expect(verdicts('loops')).toEqual([['{}', 'killed', 'ends']]);
    const trial = await project.trial(testNamed('loops').mutation.mutants[0].trial);
    expect(JSON.stringify(trial)).toContain('an earlier check failed');
  });

  test('keeps a fault through later steps, whose scripts see the right text', () => {
    expect(verdicts('steps')).toEqual([
      ['return age > 18', 'killed', 'step 2: tight'],
      ['return age >= 19', 'killed', 'step 2: tight'],
      ['UNUSED = False', 'survived', null],
    ]);
  });

  test.each([
    ['by-text', 'adding a mere comment'],
    ['no-code', 'writes no Python'],
  ])('counts nothing for %s', (name, why) => {
    expect(testNamed(name)).toMatchObject({
      problems: [],
      mutation: { killed: 0, skipped: expect.stringContaining(why) },
    });
  });

  test('holds the share of all mutants against --min-killed', () => {
    expect(validation.mutation).toMatchObject({ killed: 5, survived: 2, equivalent: 1, errors: 0, shareKilled: 5 / 7 });
    expect(validation.mutation.problem).toContain('below --min-killed 0.9');
  });

  test('prints a mark that a declared suite takes, and exits with 1 for a survivor only below --min-killed', async () => {
    const suite = (marks) => `tests:
  - name: t
    prompt: p
    checks: { c: { run: python3 m.py, contains: ok } }
    solutions: { reference: { files: { m.py: "UNUSED = 1\\nraise SystemExit(print('ok'))\\n" } } }
    equivalentMutants: [${marks}]`;
    const declared = new Project({ 'd.eval.yaml': suite('') });
    const { stdout } = await declared.output('validate d --mutate -n 1');
    expect(stdout).toContain('-UNUSED = 1\n  +UNUSED = 2');
    expect(stdout).toMatch(/^all +1 +1 +0 +0 +50\.0%/m);
    const short = await declared.output('validate d --mutate -n 1 --min-killed 1', { exitCode: 1 });
    expect(short.stdout).toMatch(/1 test proven, and too few mutants killed\n$/);
    declared.write({ 'd.eval.yaml': suite(/mark: (.*)/.exec(stdout)[1].replace('reason: ""', 'reason: unused')) });
    expect((await declared.output('validate d --mutate -n 1 --min-killed 1')).stdout).toMatch(/^all +1 +0 +1 +0 +100/m);
  }, 300_000);

  test.each([
    ['--mutate --static', '--static runs nothing'],
    ['--mutants 3', '--mutants needs --mutate'],
    ['--min-killed 0.5', '--min-killed needs --mutate'],
  ])('refuses %s', async (flags, message) => {
    expect((await project.output(`validate s ${flags}`, { exitCode: 2 })).stderr).toContain(message);
  });
});
