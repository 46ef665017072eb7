import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

// The tests of `hard` have many solutions, and each takes seconds to grade.
// A reference that writes only imports or a test file has no mutants.
const SUITES = [
  { suite: 'basic', least: 17, repeats: 2, mutants: 10, unmutated: ['fix-import-error'] },
  { suite: 'practical', least: 15, repeats: 2, mutants: 10, unmutated: ['write-tests-calculator'] },
  { suite: 'multi-turn', least: 4, repeats: 2, mutants: 10, unmutated: [] },
  { suite: 'tools', least: 4, repeats: 2, mutants: 10, unmutated: [] },
  { suite: 'hard', least: 12, repeats: 1, mutants: 5, unmutated: [] },
];

test.each(SUITES)(
  'every test of $suite is proven and kills its mutants, and no right solution is flagged',
  { timeout: 3_600_000 },
  async ({ suite, least, repeats, mutants, unmutated }) => {
    const project = new Project().withRegistries();
    const { ok, run, tests, mutation } = await project.json(
      `validate ${suite} --strict -n ${repeats} --mutate --mutants ${mutants} --min-killed 0.95`,
    );
    console.log(
      `${suite}: ${mutation.killed} killed, ${mutation.survived} survived, ${mutation.equivalent} equivalent`,
    );
    expect.soft(tests.flatMap(({ test, problems }) => problems.map((problem) => `${test}: ${problem}`))).toEqual([]);
    expect.soft(tests.length).toBeGreaterThanOrEqual(least);
    expect.soft(tests.filter(({ mutation }) => mutation.skipped).map(({ test }) => test)).toEqual(unmutated);
    // Each survivor needs a better check, or a mark that explains it.
    const survivors = tests.flatMap(({ test, mutation }) =>
      mutation.mutants.filter(({ status }) => status === 'survived').map(({ mark }) => ({ test, ...mark })),
    );
    expect.soft(survivors).toEqual([]);
    expect.soft(ok).toBe(true);

    const lines = (await project.output(`export ${run}`)).stdout.trim().split('\n');
    const right = lines.map((line) => JSON.parse(line)).filter(({ passed }) => passed);
    expect.soft(right.length).toBeGreaterThanOrEqual(least);
    expect
      .soft(right.flatMap(({ test, agent, flags }) => flags.map(({ message }) => `${test}, ${agent}: ${message}`)))
      .toEqual([]);
  },
);
