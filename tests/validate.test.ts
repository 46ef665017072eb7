import { readFileSync } from 'node:fs';
import { productPath } from '@evalfarm/shared';
import { beforeAll, describe, expect, test } from 'vitest';
import { Project } from './support/project.ts';

describe('validate', () => {
  const written = async ({ read }) => (await read('out')) === 'solved\n';
  const one = (name, checks, solutions, more) => ({
    name,
    prompt: 'p',
    checks,
    solutions: { reference: 'echo solved > out', ...solutions },
    ...more,
  });
  const HISTORY = 'git init -q; echo solved > out; git add .; git commit -qm one; git rm -q out; git commit -qm two';
  const project = new Project().suite(
    one('sound', { written }, { wrong: { other: 'echo x > out' } }),
    one('too-strict', { written }, { right: { spaced: 'echo " solved" > out' } }),
    one('too-loose', { exists: async ({ read }) => Boolean(await read('out')) }, { wrong: { other: 'echo x > out' } }),
    one('free-credit', { written, free: () => true }),
    one('idle-guard', { written, guard: { weight: 0, check: () => true } }),
    one('no-reference', { written }, { reference: undefined }),
    one('broken', { written, nan: () => Number.NaN }),
    one('leak', { written }, {}, { setup: HISTORY }),
    one('meant-leak', { written }, {}, { setup: HISTORY, solutionInHistory: true }),
  );
  let result = {};
  beforeAll(async () => {
    result = await project.cli('validate s --json');
  });

  test.each([
    ['sound', undefined],
    ['too-strict', 'the right solution spaced fails "written"'],
    ['too-loose', 'the wrong solution other passes every check'],
    ['free-credit', 'doing nothing scores 0.50, by "free"'],
    ['idle-guard', 'no solution fails "guard"'],
    ['no-reference', 'no right solution'],
    ['broken', 'reference has no score'],
    ['leak', "the solved out is in the fixture's git history"],
    ['meant-leak', undefined],
  ])('%s: %s', (name, problem) => {
    expect(result.code).toBe(1);
    const { problems } = JSON.parse(result.stdout).tests.find(({ test }) => test === name);
    expect(problems[0]).toEqual(problem && expect.stringContaining(problem));
  });

  test('catches a check that fails only on a repeat', async () => {
    const flaky = new Project();
    const counter = JSON.stringify(`${flaky.dir}/count`);
    const check = `async ({ read }) => { await read('out'); fs.appendFileSync(${counter}, '.'); return fs.statSync(${counter}).size === 1; }`;
    const suite = `{ name: 's', tests: [{ name: 't', prompt: 'p', checks: { c: ${check} }, solutions: { reference: 'touch out' } }] }`;
    flaky.write({ 's.eval.ts': `import fs from 'node:fs';\nexport default ${suite};` });
    expect(await flaky.cli('validate s --concurrency 1')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('passes 1 of 2'),
    });
  });

  test('--static needs no engine', async () => {
    const env = { DOCKER_HOST: `unix://${project.dir}/none.sock` };
    expect(await project.cli('validate s --static', env)).toMatchObject({
      code: 0,
      stdout: '9 tests well-formed (nothing was run)\n',
    });
    expect(await project.cli('validate s --static --strict', env)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('not 3 to 6'),
    });
  });
});

test.each([
  ['writing-tests.md', 'ts', 'text.eval.ts', ' --strict'],
  ['formats.md', 'yaml', 'text.eval.yaml', ''],
])('the example in docs/%s is proven', async (page, language, file, flags) => {
  const [, example] = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'ms').exec(
    readFileSync(productPath(`docs/${page}`), 'utf8'),
  );
  const { code, stdout } = await new Project({ [file]: example }).cli(`validate ${file}${flags}`);
  expect(stdout).toMatch(/reference +right +1\.00( +✓)+ .*\n1 test proven\n$/s);
  expect(code).toBe(0);
});
