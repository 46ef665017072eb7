import { readFileSync } from 'node:fs';
import { productPath } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { Project } from './support/project.ts';

test('every built-in suite loads, and has the checks and solutions that --strict asks for', async () => {
  const { ok, tests } = await new Project().json('validate basic practical multi-turn tools hard --static --strict');
  expect(ok).toBe(true);
  expect(new Set(tests.map(({ suite }) => suite))).toEqual(
    new Set(['basic', 'practical', 'multi-turn', 'tools', 'hard']),
  );
});

// tests/long proves them all.
test('one built-in test is proven', async () => {
  expect(await new Project().json('validate basic --test split-bill --strict')).toMatchObject({
    ok: true,
    tests: [{ test: 'split-bill', problems: [] }],
  });
});

test('an API with a broken POST gets a partial score, and the report names the check', async () => {
  const content = readFileSync(productPath('suites/practical/build-api/solutions/reference/server.py'), 'utf8').replace(
    'def do_POST',
    'def do_POTS',
  );
  const project = new Project();
  await project.provider(({ toolResults }) =>
    toolResults
      ? { text: 'Done.' }
      : { toolCalls: [{ name: 'write_file', arguments: { path: 'server.py', content } }] },
  );
  const { code, stdout } = await project.cli('run practical --test build-api -m a/x -m o/y');
  expect(code).toBe(0);
  expect(stdout).toMatch(/✗ POST adds an item: .*501/);
  expect(stdout).toMatch(/tag +score/);
  for (const { score } of await project.trials()) expect(score > 0 && score < 1).toBe(true);
});
