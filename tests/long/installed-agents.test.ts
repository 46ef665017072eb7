import { runsCommands, shellCall } from '@evalfarm/models/mock';
import { expect, test } from 'vitest';
import { defaultImage } from '../services/engine.ts';
import { startCloud } from '../support/cloud.ts';
import { harborFiles } from '../support/harbor-tasks.ts';
import { AWKWARD_INSTRUCTIONS } from '../support/instructions.ts';
import { looksUpPin, SKILL_TASK, vaultTask } from '../support/mcp-and-skills.ts';
import { CODEX_VERSION, KEY, Project } from '../support/project.ts';
import { WORK, WORK_CHECKS } from '../support/work.ts';

/** Pinned, so that a release elsewhere cannot break this project's tests. */
const CLAUDE_CODE = 'claude-code@2.1.358';
const CODEX = `codex@${CODEX_VERSION}`;
const GEMINI_CLI = 'gemini-cli@0.72.0';
const OPENCODE = 'opencode@1.19.5';
const GPTME = 'gptme@0.35.1';

test.for([
  [CLAUDE_CODE, []],
  [CODEX, []],
  // With this model it offers other tools, and lists them in the input.
  [`${CODEX} --model-name gpt-6.1-sol`, []],
  [GEMINI_CLI, []],
  [OPENCODE, ['anthropic-messages', 'openai-responses', 'gemini', 'openai-chat']],
  [GPTME, ['anthropic-messages', 'openai-responses', 'openai-chat']],
])(
  '%s solves a test, a two-step test and an MCP test, and its trace matches what the mock sent',
  async ([agent, protocols]) => {
    const { checks } = await new Project().withRegistries().json(`doctor --agent ${agent}`);
    expect(checks.filter(({ ok }) => !ok)).toEqual([]);
    const endings = protocols.length > 0 ? protocols.map((protocol) => `, over ${protocol}`) : [''];
    const names = endings.flatMap((end) =>
      ['mcp', 'shell', 'two-steps'].map((name) => `${agent.split(' ')[0].replace('@', ' ')}: ${name}${end}`),
    );
    expect(checks.slice(-names.length).map(({ name }) => name)).toEqual(names);
  },
);

test.for([
  [CLAUDE_CODE, 'a/m'],
  [CODEX, 'r/m'],
  [GEMINI_CLI, 'g/m'],
  [OPENCODE, 'o/m'],
  [GPTME, 'o/m'],
])(
  "%s uses a Harbor task's MCP server over SSE, and tells its model of the task's skill and of a variant's instructions",
  async ([agent, model]) => {
    const vault = vaultTask('sse');
    const task = {
      ...SKILL_TASK,
      ...vault,
      'task.toml': vault['task.toml'].replace('[[', 'skills_dir = "/skills"\n[['),
      dockerfile: vault.dockerfile + SKILL_TASK.dockerfile,
    };
    const agents = { varied: { extends: agent, instructions: AWKWARD_INSTRUCTIONS } };
    const project = await new Project(harborFiles({ task }, defaultImage()))
      .withRegistries()
      .provider(looksUpPin, { agents });
    const trial = (await project.sweep(`tasks -a varied -m ${model} --env TOKEN=open-sesame`)).task;
    expect(trial.score).toBe(1);
    const { body, messages } = project.requests.find(({ tools }) => tools.length > 0);
    expect(messages.filter(({ text }) => text.includes(AWKWARD_INSTRUCTIONS))).toMatchObject([{ role: 'system' }]);
    // Codex gives a skill's path without its description.
    const mention = agent === CODEX ? /greet\/SKILL\.md/g : /Writes the greeting/g;
    expect(JSON.stringify(body).match(mention)).toHaveLength(1);
  },
);

// Unlike in the self-test, the mock refuses unknown fields here, and demands its signed reasoning back.
test.for([
  [CLAUDE_CODE, 'a/claude-sonnet-5-5'],
  [CODEX, 'r/gpt-6.1-sol'],
  [GEMINI_CLI, 'g/gemini-3.8-flash'],
  [OPENCODE, 'a/claude-sonnet-5-5'],
  [OPENCODE, 'r/gpt-6.1-sol'],
  [OPENCODE, 'g/gemini-3.8-flash'],
  [OPENCODE, 'openrouter/google/gemini-3.8-flash'],
  [GPTME, 'a/claude-sonnet-5-5'],
  [GPTME, 'r/gpt-6.1-sol'],
])("%s works with %s when it reasons, and reads the provider's prompt cache", async ([agent, model]) => {
  const project = new Project().withRegistries().suite({ name: 't', prompt: 'p', checks: WORK_CHECKS });
  const script = ({ tools, messages }) => {
    if (tools.length === 0) return { text: 'A title' };
    if (!messages.some(({ role }) => role === 'tool')) return { reasoning: 'Hm.', toolCalls: [shellCall(tools, WORK)] };
    return {
      text: 'Done.',
      toolCalls: tools.flatMap(({ name }) => (name === 'complete' ? { name, arguments: {} } : [])),
    };
  };
  const dialect = model.startsWith('openrouter/') ? 'openrouter' : undefined;
  await project.provider(script, { providers: { openrouter: {} } }, { countsTokens: true, dialect });
  const { t } = await project.sweep(`s -a ${agent} -m ${model}`);
  expect(project.rejections).toEqual([]);
  expect(t).toMatchObject({ score: 1, ended: 'end_turn' });
  expect(t.usage.cacheReadTokens).toBeGreaterThan(1000);
});

test.for([
  [
    CLAUDE_CODE,
    { cloud: 'bedrock', region: 'us-east-1' },
    'global.anthropic.claude-sonnet-5-5',
    '/invoke-with-response-stream',
  ],
  [CODEX, { cloud: 'azure' }, 'my-deployment', '/openai/v1/responses'],
  [GEMINI_CLI, { cloud: 'vertex', region: 'global', project: 'lab' }, 'gemini-3.8-flash', '/publishers/google/'],
])('%s works on %o', async ([agent, provider, model, path]) => {
  const cloud = await startCloud((request) =>
    request.tools.length > 0 ? runsCommands([WORK])(request) : { text: 'A title' },
  );
  const providers = { cloud: { ...provider, baseUrl: cloud.url, apiKeyEnv: 'KEY' } };
  const project = new Project({ 'evalfarm.yaml': JSON.stringify({ providers }) }).withRegistries();
  project.suite({ name: 't', prompt: 'p', checks: WORK_CHECKS });
  const { t } = await project.sweep(`s -a ${agent} -m cloud/${model}`, { env: { KEY } });
  expect(t).toMatchObject({ score: 1, ended: 'end_turn', turns: 2 });
  expect(cloud.calls.at(-1).url).toContain(path);
});
