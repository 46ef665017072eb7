import { beforeAll, describe, expect, test } from 'vitest';
import { openPage, startView, violationsIn } from './support/pages.ts';
import { Project } from './support/project.ts';

const CASES = 'for i in $(seq 200); do [ $i = 100 ] && echo "not ok case $i" || echo "ok case $i"; done; exit 1';
const WHOLE_LOG = Array.from({ length: 200 }, (_, i) => `${i === 99 ? 'not ' : ''}ok case ${i + 1}\n`).join('');

describe('a failed trial', () => {
  const project = new Project().suite(
    {
      name: 'fails',
      prompt: 'p',
      files: { 'dos.txt': 'a\nb\n', 'cases.sh': CASES, 'code.py': 'keep\nold\n' },
      setup: 'echo made > by-setup.txt',
      solutions: { wrong: { w: "sed -i 's/$/\\r/' dos.txt; sed -i s/old/new/ code.py" } },
      checks: {
        cases: { weight: 7, check: async ({ exec }) => (await exec('sh cases.sh')).exitCode === 0 },
        exact: async ({ exec }) => (await exec('cat', { stdin: '1\n', env: { A: 'SECRET' } })).stdout === '1',
        passes: async ({ exec }) => (await exec('echo unwanted')).exitCode === 0,
        long: () => ({ score: 0, reason: `${'a'.repeat(3000)}MIDDLE${'z'.repeat(3000)}` }),
      },
    },
    {
      name: 'rounds',
      prompt: 'p',
      feedback: { maxIterations: 2 },
      solutions: { wrong: { w: 'echo x >> n' } },
      checks: { never: async ({ read }) => (await read('n')) === '' },
    },
    {
      name: 'broken',
      prompt: 'p',
      solutions: { wrong: { w: 'true' } },
      checks: { odd: async ({ exec }) => (await exec('echo clue')).stdout },
    },
  );
  let first: string;
  beforeAll(async () => {
    first = (await project.json('run s -a solution:w', { exitCode: 3 })).run;
  });

  test("keeps each failed check's commands, stdin and whole output, outside the result", async () => {
    const { checkLogs, checks, times, durationMs } = await project.trial(`${first}.1`);
    expect(checkLogs.map(({ check, entries }) => [check, entries])).toEqual([
      [
        'cases',
        [
          { kind: 'command', detail: 'exit 1', text: 'sh cases.sh' },
          { kind: 'stdout', text: WHOLE_LOG },
        ],
      ],
      [
        'exact',
        [
          { kind: 'command', detail: 'exit 0', text: 'cat' },
          { kind: 'stdin', text: '1\n' },
          { kind: 'stdout', text: '1\n' },
        ],
      ],
      ['long', [{ kind: 'reason', text: `${'a'.repeat(3000)}MIDDLE${'z'.repeat(3000)}` }]],
    ]);
    expect(JSON.stringify(checks)).not.toMatch(/case 100|MIDDLE/);
    expect(times.setupMs + times.agentMs + times.gradingMs).toBe(durationMs);
    expect(Math.min(times.setupMs, times.agentMs, times.gradingMs)).toBeGreaterThan(0);
  });

  test('keeps the log of the last round of feedback, and that of a broken check', async () => {
    expect((await project.trial(`${first}.2`)).checkLogs).toMatchObject([
      { entries: [{ kind: 'read', detail: 'n', text: 'x\nx\n' }] },
    ]);
    expect((await project.output(`show ${first}.2`)).stdout).toMatch(/^Step 1\n.*^Step 1, feedback round 1\n/ms);
    expect(await project.trial(`${first}.3`)).toMatchObject({
      status: 'error',
      checkLogs: [{ check: 'odd', entries: [{ text: 'echo clue' }, { text: 'clue\n' }] }],
    });
  });

  test('is shown with the failing case, the weights, the white space and the diff', async () => {
    const { stdout } = await project.output(`show ${first}.1`);
    expect(stdout).toMatch(/^time +\S+ \(set-up \S+, agent \S+, grading \S+\)/m);
    expect(stdout).toContain('✗ cases (70% of the score)\n✗ exact (10% of the score)\n');
    expect(stdout).toContain('\n  not ok case 100\n');
    expect(stdout).not.toContain('ok case 99\n');
    expect(stdout).toContain('command (exit 0)\n  cat\nstdin\n  "1\\n"\nstdout\n  "1\\n"\n');
    expect(stdout).toContain('code.py (changed)\n  @@ -1,2 +1,2 @@\n   keep\n  -old\n  +new\n');
    expect(stdout).toMatch(/dos.txt \(changed\)\n.*\+a␍\n.*Only its line endings changed/s);
    expect(stdout).not.toContain('by-setup.txt');
    expect((await project.output(`show ${first}.1 --full`)).stdout).toMatch(/ok case 99\n.*MIDDLE/s);
  });

  test('has the same on its page', async () => {
    const page = await openPage(`${(await startView(project)).url}#/trials/${first}.1`);
    await page.getByText('Only its line endings changed').waitFor();
    const text = await page.locator('main').innerText();
    for (const part of [WHOLE_LOG.trim(), '70% of the score', '"1\\n"', '+a␍', '(set-up '])
      expect(text).toContain(part);
    expect(await violationsIn(page)).toEqual([]);
  });

  test('keeps its logs through a bundle, and a regrade has its own', async () => {
    const { checkLogs, times } = await project.trial(`${first}.1`);
    await project.output(`export ${first} --out r.evalfarm`);
    const colleague = new Project();
    await colleague.output(`import ${project.dir}/r.evalfarm`);
    expect((await colleague.trial(`${first}.1`)).checkLogs).toEqual(checkLogs);
    await project.output(`regrade ${first} --test fails`);
    expect(await project.trial(1)).toMatchObject({ regradeOf: `${first}.1`, checkLogs, times });
  });
});
