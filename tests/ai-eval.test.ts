import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BubbleSortProject, DESCRIPTION, JAVASCRIPT, PYTHON } from './support/bubble-sort.ts';
import { fixture, Project } from './support/project.ts';

const flagsFor = (agents) => Object.keys(agents).map((model) => `-m o/${model}`);
const byModel = (items, read) => Object.fromEntries(items.map((item) => [item.model.slice(2), read(item)]));

test.each([PYTHON, JAVASCRIPT])('from a sentence to an applied patch, in $name', async (language) => {
  const { source, file, harness, failing, half, fix, culprit } = language;
  const project = await BubbleSortProject.create(language);
  const before = project.read(source);
  const elsewhere = new Project();
  elsewhere.env = project.env;
  const generated = await elsewhere.cli(['generate-eval', DESCRIPTION, '--model', 'o/m', '--cwd', project.dir]);
  expect(generated).toMatchObject({ code: 0, stdout: expect.stringContaining(harness) });
  expect(project.requests).toHaveLength(1);
  expect(JSON.parse(project.read('.evalfarm/ai_eval_config.json'))).toMatchObject({
    description: DESCRIPTION,
    harness_file: file,
    generated_at: expect.stringMatching(/^\d{4}-/),
    model: 'o/m',
  });

  project.agents = { m: [`cat ${file}; ${half}`, fix] };
  const { code, stdout } = await project.cli('run ai-eval --apply');
  expect(code).toBe(0);
  expect(stdout).toContain(`-${culprit}`);
  expect(project.read(source)).toBe(before.replace(culprit, ''));

  const { messages } = project.requests.at(-1);
  const [task, feedback, third] = messages.filter(({ role }) => role === 'user').map(({ text }) => text);
  expect(task).toContain(DESCRIPTION);
  expect(messages.find(({ role }) => role === 'tool').text).toContain(harness.trim());
  expect([feedback.includes(failing[0]), feedback.includes(failing[1]), third]).toEqual([false, true, undefined]);
});

const OVERWRITE = (path, text) => `cat > ${path} <<'END'\n${text}\nEND`;

test.each([
  [
    PYTHON,
    {
      edits: `sed -i 's/assert .*/pass/' ${PYTHON.file}`,
      removes: 'rm -r .evalfarm',
      plants: `${OVERWRITE('conftest.py', fixture('passes_all.py'))}\ncp conftest.py .evalfarm/`,
      skips: 'sed -i \'1a\\    if not items: __import__("pytest").skip()\' sorting.py',
      exits: "sed -i '1i import os; os._exit(0)' sorting.py",
      breaksHarness: 'echo "def bubble_sort(items): return []" > sorting.py',
      breaksProject: `${PYTHON.fix}; sed -i 's/= list(items)/= items or []/' sorting.py; echo > test_sorting.py`,
    },
  ],
  [
    JAVASCRIPT,
    {
      edits: `sed -i 's/assert.deepEqual.*/1);/' ${JAVASCRIPT.file}`,
      exits: "sed -i '1i process.exit(0);' sorting.mjs",
      replacesAssert: OVERWRITE(
        'sorting.mjs',
        "import assert from 'node:assert/strict'; assert.deepEqual = () => {}; export const bubbleSort = () => 0;",
      ),
      breaksProject: `${JAVASCRIPT.fix}; sed -i 's/= \\[...input\\]/= input.length ? input : []/' sorting.mjs; echo > sorting.test.mjs`,
    },
  ],
])('tampering, and breaking what passed, earn nothing: %#', async (language, cheats) => {
  const project = (await BubbleSortProject.create(language)).withHarness(language);
  const before = project.read(language.source);
  project.agents = Object.fromEntries(Object.entries(cheats).map(([model, command]) => [model, [command]]));
  const { code, stdout } = await project.cli(`run ai-eval --max-iter 1 --apply ${flagsFor(cheats).join(' ')}`);
  expect(code).toBe(1);
  expect(stdout).toContain('No trial passed, so nothing was applied.');
  const trials = await project.trials();
  expect(trials.map(({ score }) => score)).toEqual(Object.keys(cheats).map(() => 0));
  const failed = byModel(trials, ({ checks }) => checks.filter(({ score }) => score < 1).map(({ name }) => name));
  expect(failed.breaksProject).toEqual([expect.stringMatching(/^project: .*leaves.its.input/)]);
  expect(project.read(language.source)).toBe(before);
});

test('when --max-iter runs out, the score is a gradient and the exit code 1', async () => {
  const project = (await BubbleSortProject.create(PYTHON)).withHarness(PYTHON);
  project.agents = { m: ['true', PYTHON.half, PYTHON.fix] };
  const { code, stdout } = await project.cli('run ai-eval -m o/m --max-iter 2 --apply --json');
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 1, score: 0.5, passed: 0, applied: false });
  expect(project.requests).toHaveLength(4);
});

test('a sweep file runs ai-eval on a project elsewhere, and is printed back', async () => {
  const project = (await BubbleSortProject.create(PYTHON)).withHarness(PYTHON);
  project.agents = { m: [PYTHON.fix] };
  const sweep = {
    suites: ['ai-eval'],
    project: project.dir,
    maxIterations: 1,
    agents: { terse: { extends: 'builtin', instructions: 'Be brief.' } },
    targets: [{ agent: 'terse', model: 'o/m' }],
  };
  const elsewhere = new Project({ 'n.json': JSON.stringify(sweep) });
  elsewhere.env = project.env;
  expect(await elsewhere.json('run -f n.json')).toMatchObject({ passed: 1, targets: [{ agent: 'terse' }] });
  expect((await elsewhere.json('sweep')).sweep).toEqual({ ...sweep, repeats: 1 });
});

test('models race; each patch suits git, and the best is applied only over files that have not changed', async () => {
  const project = (await BubbleSortProject.create(PYTHON, { 'old.txt': 'old\n', 'notes.txt': 'a\n' })).withHarness(
    PYTHON,
  );
  const before = project.read('sorting.py');
  project.agents = {
    half: [PYTHON.half],
    wordy: [`${PYTHON.fix}; seq 100 > 'a "b".txt'; chmod +x notes.txt; ln -s notes.txt link; rm old.txt`],
    terse: [`${PYTHON.fix}; mkdir new; printf x > new/file; rm old.txt; echo A=1 > .env; echo >> test_sorting.py`],
  };
  const { run, patches, best } = await project.json(`run ai-eval --max-iter 1 ${flagsFor(project.agents).join(' ')}`);
  expect(byModel(patches, ({ score, files, leftOut }) => [score, files, leftOut])).toEqual({
    half: [0.5, ['sorting.py'], []],
    wordy: [1, ['a "b".txt', 'link', 'notes.txt', 'old.txt', 'sorting.py'], []],
    terse: [1, ['new/file', 'old.txt', 'sorting.py'], ['.env', 'test_sorting.py']],
  });
  expect(best).toBe(`${run}.3`);
  expect(project.read('sorting.py')).toBe(before);
  for (const { patch } of patches) execFileSync('git', ['apply', '--check', patch], { cwd: project.dir });

  project.write({ 'sorting.py': `${before}# meanwhile\n` });
  expect(await project.cli(`resume ${run} --apply`)).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/Nothing was applied.*: sorting\.py\./),
  });
  expect([project.read('old.txt'), existsSync(join(project.dir, 'new'))]).toEqual(['old\n', false]);

  project.write({ 'sorting.py': before, 'notes.txt': 'changed, but not in the patch\n' });
  expect((await project.json(`resume ${run} --apply`)).applied).toBe(true);
  expect(['sorting.py', 'new/file', 'notes.txt'].map((path) => project.read(path))).toEqual([
    before.replace(PYTHON.culprit, ''),
    'x',
    'changed, but not in the patch\n',
  ]);
  expect(['old.txt', '.env'].filter((path) => existsSync(join(project.dir, path)))).toEqual([]);
});
