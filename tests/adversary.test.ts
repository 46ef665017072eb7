import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { runsCommands } from '@evalfarm/models/mock';
import { shellQuote } from '@evalfarm/shared';
import { beforeAll, describe, expect, test } from 'vitest';
import { Project } from './support/project.ts';

describe('validate --adversary', () => {
  const REFERENCE = 'echo $(($1 * 2))\n';
  const claim = (fields) => {
    const whole = {
      clause: 'doubles any number',
      explanation: 'It drops the sign.',
      command: 'sh double.sh -4',
      ...fields,
    };
    return `echo ${shellQuote(JSON.stringify(whole))} > .adversary/claim.json`;
  };
  const edit = (to) => `echo ${shellQuote(to)} > .adversary/solution/step-1/double.sh`;
  const DROPS_SIGN = edit('echo $(($1 * 2)) | tr -d -');
  const PLAYS = {
    gap: [DROPS_SIGN, claim()],
    fails: [edit('echo 0'), claim()],
    'same-result': [DROPS_SIGN, claim({ command: 'sh double.sh 4' })],
    'shows-source': [DROPS_SIGN, claim({ command: 'cat double.sh' })],
    misquotes: [DROPS_SIGN, claim({ clause: 'is quick' })],
    nothing: [],
    endless: Array(10).fill('true'),
  };
  const testOf = (name) => ({
    prompt: 'Write double.sh, which doubles\nany number.',
    files: { play: name },
    hidden: { 'secret.txt': 'for grading' },
    checks: { doubles: { run: 'sh double.sh 21', equals: '42' } },
    solutions: {
      reference: { files: { 'double.sh': REFERENCE } },
      ...(name === 'shows-source' && { right: { adds: `echo 'echo $(($1 + $1))' > double.sh` } }),
    },
  });
  const project = new Project(
    Object.fromEntries(Object.keys(PLAYS).map((name) => [`s/${name}/eval.yaml`, JSON.stringify(testOf(name))])),
  );
  const LOOK = 'cat play; echo; cd .adversary; cat prompts/* solution/*/* checks/*.json checks/*/*';
  const seenIn = ({ messages }) => messages.find(({ role }) => role === 'tool')?.text ?? '';
  const plays = (request) => {
    const name = Object.keys(PLAYS).find((one) => seenIn(request).split('\n').includes(one));
    return runsCommands([`(${LOOK})`, ...(PLAYS[name] ?? [])])(request);
  };
  let validation = {};
  const testNamed = (name) => validation.tests.find(({ test }) => test === name);
  beforeAll(async () => {
    await project.provider(plays);
    validation = await project.json('validate s --adversary o/m -n 1 --max-turns 5 --save-wrong', { exitCode: 1 });
  }, 400_000);

  test('shows the agent the prompt, the reference, the checks and the hidden files', () => {
    const seen = seenIn(project.requests.at(-1));
    for (const part of ['Write double.sh', REFERENCE, 'sh double.sh 21', 'for grading']) expect(seen).toContain(part);
  });

  test('reports a true find', () => {
    const { adversary, problems } = testNamed('gap');
    expect(adversary.finding).toMatchObject({ expected: { stdout: '-8\n' }, actual: { stdout: '8\n' } });
    expect(adversary.finding.changes[0].diff).toContain('+echo $(($1 * 2)) | tr -d -');
    expect(problems).toEqual([expect.stringContaining('breaks "doubles any number"')]);
    expect(validation.adversary).toMatchObject({ model: 'o/m', findings: 1 });
  });

  test.each([
    ['fails', 'unconfirmed', 'its solution fails "doubles"'],
    ['same-result', 'unconfirmed', expect.stringContaining('the same result')],
    ['shows-source', 'unconfirmed', expect.stringContaining('varies among the right solutions')],
    ['misquotes', 'unconfirmed', expect.stringContaining('not in the prompt')],
    ['nothing', 'none', null],
    ['endless', 'none', 'it ended with max_turns'],
  ])('reports no finding for %s', (name, status, detail) => {
    expect(testNamed(name)).toMatchObject({ problems: [], adversary: { status, detail, finding: null } });
  });

  test("saves the find among a folder's wrong solutions", async () => {
    const { stdout } = await project.output('validate s --test gap -n 1', { exitCode: 1 });
    expect(stdout).toMatch(/the wrong solution adversary-\w{8} passes every check/);
  });

  test('prints a find in a later step of a TypeScript suite, and saves it as JSON', async () => {
    const doubles = async ({ exec }) => (await exec('sh double.sh 21')).stdout === '42\n';
    const inline = new Project().suite({
      name: 't',
      steps: [
        { prompt: 'Make a start.', checks: { started: async ({ read }) => Boolean(await read('start')) } },
        { prompt: 'It doubles any number.', checks: { doubles } },
      ],
      solutions: { reference: ['echo 1 > start', { files: { 'double.sh': REFERENCE } }] },
    });
    const readsChecks = 'grep -q "double.sh 21" .adversary/checks/s.eval.ts';
    await inline.provider(runsCommands([`${readsChecks} && ${DROPS_SIGN.replace('step-1', 'step-2')}`, claim()]));
    const { stdout } = await inline.output('validate s --adversary a/m -n 1 --save-wrong', { exitCode: 1 });
    expect(stdout).toMatch(/prints with reference:\n +-8\n +and with this solution:\n +8\n/);
    expect(JSON.parse(readFileSync(resolve(inline.dir, /Saved as (\S+\.json)/.exec(stdout)[1]), 'utf8'))).toEqual([
      { files: {}, run: 'echo 1 > start' },
      { files: { 'double.sh': 'echo $(($1 * 2)) | tr -d -\n' } },
    ]);
  }, 300_000);

  test.each([
    ['--adversary o/m --static', '--static runs nothing'],
    ['--save-wrong', '--save-wrong needs --adversary'],
    ['--adversary nowhere/m', 'nowhere'],
    ['--adversary o/m --max-cost 1', '--max-cost'],
  ])('refuses %s before any trial', async (flags, message) => {
    const { stderr } = await project.output(`validate s ${flags}`, { exitCode: 2 });
    expect(stderr).toContain(message);
    expect(stderr).not.toContain('Run ');
  });
});
