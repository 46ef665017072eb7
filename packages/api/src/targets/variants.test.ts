import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  agentDefinitionOf,
  agentSpecSchema,
  BlobSet,
  jobVersionFor,
  loadConfig,
  parseYaml,
  productPath,
} from '@evalfarm/shared';
import { expect, onTestFinished, test } from 'vitest';
import { resolveTargets } from './targets.ts';
import { withVariants } from './variants.ts';

function folderWith(agents) {
  const folder = mkdtempSync(join(tmpdir(), 'variants-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'evalfarm.yaml'), JSON.stringify({ agents }));
  return folder;
}

async function targetsOf(choice, agents, { variants, folder = folderWith(agents) } = {}) {
  const config = withVariants(loadConfig(folder), variants, folder);
  return (await resolveTargets(choice, config, {}, new BlobSet())).targets;
}

async function specOf(agent, agents, { model = 'openrouter/m', ...more } = {}) {
  const [{ spec }] = await targetsOf({ targets: [{ agent, model }] }, agents, more);
  return agentSpecSchema.parse(spec);
}

test.for([
  'builtin',
  'direct',
  'claude-code@1.2.3',
  'codex@1.2.3',
  'gemini-cli@1.2.3',
  'opencode@1.2.3',
  'gptme@1.2.3',
])("instructions are a part of %s's definition, and keep its jobs from older workers", async (base) => {
  const agents = {
    same: { extends: base },
    one: { extends: base, instructions: 'One.' },
    two: { extends: 'one', instructions: 'Two.' },
  };
  const model = base.startsWith('gemini') ? 'google/m' : undefined;
  const specs = await Promise.all([base, 'same', 'one', 'two'].map((name) => specOf(name, agents, { model })));
  const [plain, same, one, two] = specs.map(agentDefinitionOf);
  expect(same).toBe(plain);
  expect(new Set([plain, one, two]).size).toBe(3);
  expect(specs.map(({ instructions }) => instructions)).toEqual([undefined, undefined, 'One.', 'Two.']);
  expect(specs.map((agent) => jobVersionFor({ agent }) >= 4)).toEqual([false, false, true, true]);
});

test('an agent without instructions has nothing of `withInstructions`', async () => {
  const { withInstructions: _, ...written } = parseYaml(
    readFileSync(productPath('agents/codex.yaml'), 'utf8'),
    'codex',
  );
  expect(await specOf('codex@1.2.3', {})).toEqual({ ...written, kind: 'command', version: '1.2.3', env: {} });
  expect(await specOf('builtin', {})).toStrictEqual({ kind: 'builtin', version: '2' });
});

test("a variant builds on the config's changes to an agent, and a sweep's entry replaces the config's", async () => {
  const agents = {
    codex: { version: '1.0.0', env: { A: 'config', B: 'config' }, home: { '.codex/config.toml': { own: true } } },
    terse: { extends: 'codex', env: { B: 'terse' }, instructions: 'Be brief.' },
    newer: { extends: 'terse', version: '2.0.0' },
  };
  const spec = await specOf('newer', agents);
  expect(spec).toMatchObject({ version: '2.0.0', env: { A: 'config', B: 'terse' }, instructions: 'Be brief.' });
  expect(Object.keys(spec.home['.codex/config.toml'])).toEqual(['own', 'developer_instructions']);
  expect((await specOf('newer@3.0.0', agents)).version).toBe('3.0.0');
  const variants = { terse: { extends: 'direct' } };
  expect(await specOf('terse', agents, { variants })).toEqual({ kind: 'direct', version: '1' });
});

test("a variant's files are laid over those of the agent that it extends", async () => {
  const folder = folderWith({
    mine: { command: 'run', files: 'base' },
    varied: { extends: 'mine', files: 'over' },
    whole: { command: 'run', files: 'both' },
  });
  const folders = { base: { a: 'old', b: 'old' }, over: { b: 'new' }, both: { a: 'old', b: 'new' } };
  for (const [name, files] of Object.entries(folders)) {
    mkdirSync(join(folder, name));
    for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, name, file), text);
  }
  expect(await specOf('varied', {}, { folder })).toEqual(await specOf('whole', {}, { folder }));
});

test.for([
  [{ v: { extends: 'w' }, w: { extends: 'v' } }, 'agents.v: an agent cannot extend itself, but v extends w extends v'],
  [{ v: { extends: 'v@1' } }, 'cannot extend itself'],
  [{ v: { extends: 'bultin' } }, /Unknown agent "bultin". Known: builtin.*evalfarm.yaml: agents.v extends it/],
  [
    { v: { extends: 'codex' }, codex: { extends: 'builtin' } },
    "agents.codex: this name belongs to an agent of evalfarm's",
  ],
  [{ v: { extends: 'nop' } }, 'nop calls no model'],
  [{ v: { extends: 'builtin', version: '3' } }, 'builtin has no package, and so no version'],
  [{ v: { extends: 'builtin', command: 'x' } }, 'cannot have "command". Known: instructions, env, files'],
  [{ v: { extends: 'direct', env: { A: 1 } } }, 'cannot have "env". Known: instructions'],
  [{ v: { extends: 'builtin', instructions: ' ' } }, 'agents.v.instructions: must not be empty'],
  [{ v: { extends: 'builtin', files: 'gone' } }, 'agents.v.files: there is no file or folder'],
  [{ v: { extends: 'w', instructions: 'x' }, w: { command: 'run' } }, 'has no way to take instructions'],
  [{ v: { extends: 'claude-code@1.2.3', instructions: 'x', command: 'own' } }, 'would take the place of'],
  [{ v: { command: 'x', withInstructions: { file: '../out' } } }, 'a file inside the home folder'],
])('%j is refused', async ([agents, message]) => {
  await expect(specOf('v', agents)).rejects.toThrow(message);
});

test('exact pairs are no product, and one without a common protocol is refused', async () => {
  const pairs = [
    { agent: 'direct', model: 'openai/a' },
    { model: 'openai/b' },
    { agent: 'nop' },
    { agent: 'builtin', model: 'openai/b' },
  ];
  expect((await targetsOf({ targets: pairs }, {})).map(({ agent, model }) => [agent, model])).toEqual([
    ['direct', 'openai/a'],
    ['builtin', 'openai/b'],
    ['nop', null],
  ]);
  await expect(targetsOf({ targets: [...pairs, { agent: 'codex@1.2.3', model: 'google/m' }] }, {})).rejects.toThrow(
    'codex@1.2.3 cannot run with google/m: the agent speaks openai-responses',
  );
});
