import { expect, onTestFinished, test } from 'vitest';
import { until } from './services/process.ts';
import { proxyEngine } from './support/engine-proxy.ts';
import { latch, PROTOCOLS, Project } from './support/project.ts';

/** No registry listens there. */
const MISSING_IMAGE = '127.0.0.1:1/missing';
const SAYS_FOUR = { four: { contains: '4' } };
const MAKES_SOMETHING = /POST \S*?(\/containers\/create|\/images\/create|\/build|\/volumes\/create)/g;

/** `made` lists what the engine is asked to make, and `asked` all that it is sent. */
async function watchedProject(tests, script = () => ({ text: 'It is 4.' })) {
  const project = new Project({ 's.eval.json': JSON.stringify({ tests }) });
  const [made, asked] = [[], []];
  await project.provider(script);
  await proxyEngine(project, (sent) => {
    asked.push(sent);
    made.push(...[...sent.matchAll(MAKES_SOMETHING)].map(([, what]) => what));
  });
  return { project, made, asked };
}

test('questions for direct make no container and ask for no image, whatever their steps, judge and control', async () => {
  const verdict = JSON.stringify({ reason: 'It names a number.', met: true });
  const { project, made, asked } = await watchedProject(
    [
      { name: 'files', prompt: 'p', files: { a: 'b' }, hidden: { c: 'd' }, checks: SAYS_FOUR },
      { name: 'image', prompt: 'p', image: MISSING_IMAGE, checks: SAYS_FOUR },
      { name: 'install', prompt: 'p', install: 'exit 1', checks: SAYS_FOUR },
      { name: 'rubric', prompt: 'p', checks: { judged: { answer: true, rubric: 'Gives a number.' } } },
      { name: 'steps', steps: ['4', '5'].map((contains) => ({ prompt: 'p', checks: { says: { contains } } })) },
      { name: 'feedback', prompt: 'guess', feedback: { maxIterations: 3 }, checks: SAYS_FOUR },
      { name: 'wrong', prompt: 'guess', checks: SAYS_FOUR, solutions: { reference: 'echo 4' } },
      { name: 'broken', prompt: 'guess', checks: SAYS_FOUR, solutions: { reference: 'echo 5' } },
    ],
    ({ model, prompt }) => ({ text: model === 'judge' ? verdict : prompt === 'guess' ? 'No idea.' : 'It is 4.' }),
  );
  project.write({ 'q.csv': "question,expected\np,4\nguess,it's 4\n" });
  const trials = await project.sweep('s q.csv -a direct -m o/m --judge o/judge', { exitCode: 3 });
  expect(Object.fromEntries(Object.values(trials).map(({ test, score }) => [test, score]))).toEqual({
    ...{ files: 1, image: 1, install: 1, rubric: 1, steps: 0.5, feedback: 1, wrong: 0, broken: null },
    ...{ 'q-1': 1, 'q-2': 0 },
  });
  expect(trials.broken.error.message).toContain("The test's own reference solution fails too");
  expect(trials.files).toMatchObject({ ended: 'end_turn', turns: 1, flags: [], notes: [], image: null });
  expect(await project.trial(trials.feedback.trial)).toMatchObject({
    acts: [{ answer: 'No idea.' }, { answer: 'It is 4.', agent: { stdout: 'It is 4.\n', exitCode: 0 } }],
    hasWorkspace: true,
    workspaceIsPartial: false,
  });
  expect((await project.trial(trials.image.trial)).workspaceIsPartial).toBe(true);
  expect(made).toEqual([]);
  expect(asked.join()).toContain('GET /');
  expect(asked.join()).not.toMatch(/evalfarm-sandbox|missing/);
});

test('a check on a file, a setup script and a reference that computes still get their containers', async () => {
  const computes = { checks: { five: { equals: '5' } }, solutions: { reference: 'echo $((2 + 3))' } };
  const { project, made } = await watchedProject([
    { name: 'file', prompt: 'p', files: { a: '4' }, checks: { four: { file: 'a', equals: '4' } } },
    { name: 'setup', prompt: 'p', setup: 'echo made >made', checks: SAYS_FOUR },
    { name: 'control', prompt: 'p', ...computes },
    { name: 'lost', prompt: 'p', install: 'exit 1', ...computes },
  ]);
  const checks = "{ runs: async ({ exec }) => (await exec('true')).exitCode === 0 }";
  project.write({
    't.eval.ts': `export default { name: 't', tests: [{ name: 'function', prompt: 'p', checks: ${checks} }] };`,
  });
  const trials = await project.sweep('s t.eval.ts -a direct -m o/m', { exitCode: 3 });
  const image = expect.stringMatching(/^sha256:/);
  expect(trials).toMatchObject({
    file: { score: 1, image },
    function: { score: 1, image },
    setup: { score: 1, image },
    control: { score: 0, image: null },
    // The agent gets no second try.
    lost: { attempts: 1, error: { kind: 'check', message: expect.stringContaining('the control could not be run') } },
  });
  // Two each for the checks that need a workspace, and one each for the setup, the control and the install.
  expect(made.filter((what) => what === '/containers/create').length).toBeGreaterThanOrEqual(7);
  const ranWith = await project.readStore(
    async (store) => (await store.trialInputs(trials.control.trial)).result.ranWith,
  );
  expect(ranWith.images).toEqual({});
});

test('such a trial is reused, and a regrade and a shell rebuild its workspace', async () => {
  const question = { name: 't', prompt: 'p', files: { a: 'starting' }, install: 'echo installed >b' };
  const { project, made } = await watchedProject([{ ...question, checks: SAYS_FOUR }]);
  const { t } = await project.sweep('s -a direct -m o/m');
  expect(await project.json('run s -a direct -m o/m --reuse')).toMatchObject({ passed: 1, reuse: { reused: 1 } });
  expect(await project.json(`regrade ${t.run}`)).toMatchObject({ passed: 1 });
  expect(made).toEqual([]);

  const checks = { ...SAYS_FOUR, workspace: { run: 'cat a b; test ! b -nt a', equals: 'startinginstalled' } };
  project.write({ 's.eval.json': JSON.stringify({ tests: [{ ...question, checks }] }) });
  expect(await project.json(`regrade ${t.run}`)).toMatchObject({ passed: 1 });
  expect((await project.output(`shell ${t.trial} -- cat a b`)).stdout).toBe('startinginstalled\n');
  expect(project.requests.filter(({ prompt }) => prompt === 'p')).toHaveLength(1);
});

test('such a trial has a live trace, and ends ungraded when it is cancelled', async () => {
  const held = latch();
  onTestFinished(held.open);
  const { project } = await watchedProject([{ name: 't', prompt: 'wait', checks: SAYS_FOUR }], async ({ prompt }) => {
    if (prompt === 'wait') await held.opened;
    return { text: '4' };
  });
  const run = project.start('run s -a direct -m o/m');
  await until(() => project.requests.some(({ prompt }) => prompt === 'wait'));
  await until(async () => (await project.trial(1)).unanswered.length > 0);
  await project.output('cancel --trial 1');
  await run.exitsWith(3);
  expect(await project.trial(1)).toMatchObject({ status: 'cancelled', score: null, checks: [], notes: [] });
});

test('in each protocol, the call for a single prompt is the one that starts a conversation', async () => {
  const step = { prompt: 'p', checks: SAYS_FOUR };
  const { project } = await watchedProject([
    { name: 'single', ...step },
    { name: 'conversation', steps: [step, { ...step, prompt: 'more' }] },
  ]);
  const targets = Object.keys(PROTOCOLS).map((name) => ({ agent: 'terse', model: `${name}/m` }));
  const agents = { terse: { extends: 'direct', instructions: 'Be brief.' } };
  project.write({ 'n.yaml': JSON.stringify({ suites: ['s'], agents, targets }) });
  expect(await project.json('run -f n.yaml')).toMatchObject({ passed: 8 });
  for (const name of Object.values(PROTOCOLS)) {
    const [first, second] = project.requests.filter(({ protocol, prompt }) => protocol === name && prompt === 'p');
    expect(JSON.stringify(first.body)).toContain('Be brief.');
    expect([second.url, second.body]).toEqual([first.url, first.body]);
  }
});
