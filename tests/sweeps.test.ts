import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parseYaml } from '@evalfarm/shared';
import { connect, dryRun, editRun, exportRun, exportSweep, importResults } from 'evalfarm/api';
import { expect, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { AWKWARD_INSTRUCTIONS } from './support/instructions.ts';
import { commands, obeysPrompt, Project } from './support/project.ts';
import { ScriptedStore, target } from './support/scripted-store.ts';

const planOf = ({ tests, targets, repeats, trials, budgetUsd }) => ({ tests, targets, repeats, trials, budgetUsd });
const CASES = `question,expected\n${'q,a\n'.repeat(20)}`;

test("a sweep file runs its exact pairs, each variant's instructions reach the model, and its printed file runs the same plan", async () => {
  const instructions = AWKWARD_INSTRUCTIONS;
  const sweep = {
    name: 'night',
    suites: ['../s.eval.ts'],
    repeats: 3,
    agents: {
      terse: { extends: 'builtin', instructions, env: { STYLE: 'short' }, files: 'tools' },
      plain: { extends: 'direct', instructions },
      varied: { extends: 'mine', instructions },
    },
    targets: [
      { agent: 'builtin', model: 'o/base' },
      { agent: 'terse', model: 'a/terse' },
      { agent: 'plain', model: 'g/plain' },
      { agent: 'varied' },
    ],
  };
  const mine = {
    command: 'exit 1',
    withInstructions: { file: '.mine/rules.md', command: 'cat ~/.mine/rules.md; printf %s "$EVALFARM_INSTRUCTIONS"' },
  };
  const project = new Project({ 'ci/night.json': JSON.stringify(sweep), 'ci/tools/hint.txt': 'hint' }).suite({
    name: 't',
    prompt: commands('echo "$STYLE $(cat $EVALFARM_AGENT_DIR/hint.txt)" > out.txt'),
    checks: { varied: async ({ exec }) => (await exec('cat out.txt')).stdout === 'short hint\n' },
  });
  await project.provider((request) => (request.tools.length > 0 ? obeysPrompt(request) : { text: 'No.' }), {
    agents: { mine },
  });

  const { run } = await project.json('run -f ci/night.json -n 1');
  const trials = await project.trials();
  expect(trials.map(({ agent, model, score }) => [agent, model, score])).toEqual([
    ['builtin', 'o/base', 0],
    ['terse', 'a/terse', 1],
    ['plain', 'g/plain', 0],
    ['varied', null, 0],
  ]);
  const systemOf = (name) =>
    project.requests.findLast(({ model }) => model === name).messages.find(({ role }) => role === 'system').text;
  expect(systemOf('terse')).toBe(`${systemOf('base')}\n\n${instructions}`);
  expect(systemOf('plain')).toBe(instructions);
  expect((await project.trial(trials[3].trial)).acts[0].agent.stdout).toBe(instructions + instructions);
  for (const { trial } of trials) {
    const workspace = gunzipSync(await project.readStore((store) => store.workspace(trial))).toString();
    expect(workspace).not.toMatch(/dataclass|hint\.txt|rules\.md/);
  }
  expect((await project.json('compare builtin terse')).pairs).toHaveLength(1);

  // The printed file does not depend on the config's agents.
  const { stdout } = await project.output('sweep');
  const { providers } = JSON.parse(readFileSync(join(project.dir, 'evalfarm.yaml'), 'utf8'));
  project.write({ 'again.yaml': stdout, 'evalfarm.yaml': JSON.stringify({ providers }) });
  const again = await project.json('run -f again.yaml');
  const [first, second] = await project.readStore((store) => Promise.all([store.run(run), store.run(again.run)]));
  expect(planOf(second)).toEqual(planOf(first));
});

test('a run that flags started at a server is printed into another folder, and runs the same plan there', async () => {
  const project = new Project({ 'c.csv': CASES, 'agent/run.sh': '', 'kept/.keep': '' });
  await project.provider(undefined, {
    models: { 'r/m': { price: { input: 1, output: 1 }, settings: { temperature: 0 } } },
    agents: {
      codex: { version: '1.2.3' },
      terse: { extends: 'codex', instructions: AWKWARD_INSTRUCTIONS, files: 'agent' },
      unused: { command: 'true' },
    },
  });
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  const results = connect(fleet.server);
  const submit = async (args, env) =>
    results.run((await project.json(`run ${args} --server ${fleet.server} --detach`, { env })).run);

  const flags = '-n 2 --sample 4 --seed 9 --test c/c-1* --timeout 90s --max-turns 7 --budget 3 --env SECRET=hunter2';
  const first = await submit(`c.csv -a terse -a nop -m r/m ${flags}`);
  expect(first.trials).toBe(16);
  expect(JSON.stringify(first)).not.toContain('hunter2');

  const { stderr } = await project.output(`sweep --server ${fleet.server} --out kept/again.yaml`);
  expect(stderr).toContain('Export SECRET');
  expect(parseYaml(readFileSync(join(project.dir, 'kept/again.yaml'), 'utf8'), 'the file')).toEqual({
    suites: ['../c.csv'],
    tests: ['c/c-1*'],
    sample: 4,
    seed: 9,
    repeats: 2,
    targets: [{ agent: 'terse', model: 'r/m?temperature=0' }, { agent: 'nop' }],
    agents: {
      codex: { version: '1.2.3' },
      terse: { extends: 'codex', instructions: AWKWARD_INSTRUCTIONS, files: '../agent', version: '1.2.3' },
    },
    env: ['SECRET'],
    timeout: '90s',
    maxTurns: 7,
    budget: 3,
  });
  const second = await submit('-f kept/again.yaml', { SECRET: 'x' });
  expect(planOf(second)).toEqual(planOf(first));
  expect(second.origin.sweep).toEqual(first.origin.sweep);
});

test("a flag overrides the file, and a flag's default does not", async () => {
  const sweep = '{ suites: [c.csv], repeats: 3, first: 2, minScore: 1, targets: [{ agent: nop }] }';
  const project = new Project({ 'c.csv': CASES, 'n.yaml': sweep });
  expect(await project.json('run -f n.yaml --dry-run')).toMatchObject({ tests: ['c-1', 'c-2'], repeats: 3 });
  expect(await project.json('run -f n.yaml --dry-run -n 1 --sample 5')).toMatchObject({ total: 5 });
  expect(await dryRun({ cwd: project.dir, file: 'n.yaml', models: ['openai/m'], agents: ['direct'] })).toMatchObject({
    targets: [{ agent: 'direct', model: 'openai/m', trials: 6 }],
  });
  await expect(dryRun({ suites: ['basic'], targets: [{ agent: 'nop' }], models: ['a/b'] })).rejects.toThrow(
    'exact pairs',
  );
  expect((await project.output('run', { exitCode: 2 })).stderr).toContain('-f');
  expect((await project.output('run n.yaml -a nop', { exitCode: 2 })).stderr).toContain('is a sweep file');
  expect((await project.json('list c.csv --first 2')).map(({ test }) => test)).toEqual(['c-1', 'c-2']);
  expect((await project.json('validate c.csv --static --test c/c-3')).tests).toMatchObject([{ test: 'c-3' }]);
});

test("a file's store, labels and gate apply, and its run is printed as it is named now, also from a bundle", async () => {
  const sweep = '{ name: night, labels: [ci], suites: [c.csv], first: 1, agents: [nop], store: kept, minScore: 1 }';
  const project = new Project({ 'ci/c.csv': CASES, 'ci/n.yaml': sweep });
  expect((await project.output('run -f ci/n.yaml --label team=a', { exitCode: 1 })).stdout).toContain('total=1 ');

  const options = { cwd: project.dir, store: 'ci/kept' };
  await editRun('night', { ...options, name: 'first-try', removeLabels: ['ci'] });
  const expected = {
    name: 'first-try',
    labels: { team: 'a' },
    suites: ['ci/c.csv'],
    first: 1,
    repeats: 1,
    targets: [{ agent: 'nop' }],
    minScore: 1,
  };
  expect((await project.json('sweep first-try --store ci/kept')).sweep).toEqual(expected);

  await exportRun({ ...options, out: 'r.evalfarm' });
  const cwd = new Project().dir;
  await importResults(join(project.dir, 'r.evalfarm'), { cwd });
  const received = await exportSweep({ cwd });
  expect(received.sweep).toEqual(expected);
  expect(received.notes).toEqual([expect.stringContaining('came in the bundle r.evalfarm')]);
});

test('the sweep of a run that recorded none is derived, also through its regrade, and an import has none', async () => {
  const project = new ScriptedStore();
  const cwd = project.dir;
  const limits = { timeout: '90s' };
  const plan = await project.plan({ a: { limits }, b: { limits } }, [target('openai/m', 'direct')], 2);
  const old = project.run(plan, () => 1);
  const { sweep, notes } = await exportSweep({ cwd, out: 'old.yaml' });
  expect(sweep).toEqual({
    suites: ['s'],
    tests: ['a', 'b'],
    repeats: 2,
    targets: [{ agent: 'direct', model: 'openai/m' }],
    timeout: '90s',
  });
  expect(notes[0]).toContain('did not record its sweep');
  expect(await dryRun({ cwd, file: 'old.yaml' })).toMatchObject({ tests: ['a', 'b'], total: 4 });

  project.regrade(old, plan, () => 0);
  expect(await exportSweep({ cwd })).toMatchObject({ sweep, notes: [expect.stringContaining('regrade'), ...notes] });

  project.write({ 'r.csv': 'model,test,score\nm,t,1\n' });
  const { runs } = await importResults('r.csv', { cwd });
  await expect(exportSweep({ cwd, run: runs[0] })).rejects.toThrow('was imported');
});
