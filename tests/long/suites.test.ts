import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

test.each([
  ['basic', 17],
  ['practical', 15],
  ['multi-turn', 4],
  ['tools', 4],
  ['hard', 12],
])('every test of %s is proven, and no right solution is flagged', { timeout: 3_600_000 }, async (suite, least) => {
  const project = new Project().withRegistries();
  // The tests of `hard` have many solutions, and each takes seconds to grade.
  const { ok, run, tests } = await project.json(`validate ${suite} --strict -n ${suite === 'hard' ? 1 : 2}`);
  expect(tests.flatMap(({ test, problems }) => problems.map((problem) => `${test}: ${problem}`))).toEqual([]);
  expect(tests.length).toBeGreaterThanOrEqual(least);
  expect(ok).toBe(true);

  const lines = (await project.output(`export ${run}`)).stdout.trim().split('\n');
  const right = lines.map((line) => JSON.parse(line)).filter(({ passed }) => passed);
  expect(right.length).toBeGreaterThanOrEqual(least);
  expect(
    right.flatMap(({ test, agent, flags }) => flags.map(({ message }) => `${test}, ${agent}: ${message}`)),
  ).toEqual([]);
});
