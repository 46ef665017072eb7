import { runsCommands } from '@evalfarm/models/mock';
import { expect, test } from 'vitest';
import { defaultImage } from './services/engine.ts';
import { harborFiles } from './support/harbor-tasks.ts';
import { looksUpPin, SKILL_TASK, VAULT, vaultServiceTask, vaultTask } from './support/mcp-and-skills.ts';
import { Project } from './support/project.ts';

const projectWith = (tasks, script, config) => new Project(harborFiles(tasks, defaultImage())).provider(script, config);

test("builtin calls a Harbor task's MCP servers over streamable HTTP and SSE, on loopback and as a service", async () => {
  const project = await projectWith(
    { http: vaultTask('streamable-http'), sse: vaultTask('sse'), service: vaultServiceTask(defaultImage()) },
    looksUpPin,
  );
  expect(await project.sweep('tasks -m o/m --env TOKEN=open-sesame')).toMatchObject({
    http: { score: 1, turns: 3 },
    sse: { score: 1, turns: 3 },
    service: { score: 1, turns: 3 },
  });
});

test('a server that refuses or is not there is an error, before any turn', async () => {
  const absent = { ...vaultTask('sse'), dockerfile: '' };
  const refuses = vaultTask('http');
  refuses['task.toml'] +=
    '\n[environment.healthcheck]\ncommand = "curl -s localhost:8000"\ninterval_sec = 0.2\nretries = 1000';
  const project = await projectWith({ absent, refuses }, looksUpPin);
  const errorWith = (pattern) => ({ turns: 0, error: { kind: 'sandbox', message: expect.stringMatching(pattern) } });
  project.shortenTimers('trialRetry', 'mcpServerStart');
  expect(await project.sweep('tasks -m o/m --env TOKEN=wrong', { exitCode: 3 })).toMatchObject({
    absent: errorWith(/"vault" did not start.*8000\/sse: .*ECONNREFUSED/s),
    refuses: errorWith(/"vault" did not start.*wrong token/s),
  });
});

test("a test's own server over HTTP serves each step, and an agent that kills it gets a score", async () => {
  const common = {
    files: { 'vault.cjs': VAULT },
    setup: 'node vault.cjs 8000 >/dev/null 2>&1 &',
    mcpServers: { vault: { url: 'http://localhost:8000/mcp', headers: { Authorization: 'Bearer open-sesame' } } },
  };
  const checks = { found: ({ answer }) => answer === 'pin-4711' };
  const project = new Project().suite(
    { name: 'steps', ...common, steps: [1, 2].map(() => ({ prompt: 'ask', checks })) },
    { name: 'kills', ...common, prompt: 'kill', checks },
  );
  await project.provider((request) => {
    const { prompt, toolResults, messages } = request;
    if (prompt === 'kill' && toolResults === 0) return runsCommands(['pkill -f "^node vault"'])(request);
    if (toolResults === (prompt === 'kill' ? 2 : 1)) return { text: messages.at(-1).text };
    return { toolCalls: [{ name: 'vault__lookup', arguments: { key: 'pin' } }] };
  });
  expect(await project.sweep('s -m o/m')).toMatchObject({
    steps: { score: 1 },
    kills: { score: 0, ended: 'end_turn' },
  });
});

test('builtin is told of the skills in skills_dir, and other agents find them in their home folder', async () => {
  const found = 'cmp ~/.agents/skills/greet/SKILL.md ~/.claude/skills/greet/SKILL.md && $EVALFARM_SKILLS_DIR/greet/run';
  const script = (request) => {
    const [, folder] =
      /- greet \((.*)\/SKILL\.md\): Writes the greeting, as: it should be\./.exec(request.messages[0].text) ?? [];
    return runsCommands([`${folder}/run`])(request);
  };
  const lost = { ...SKILL_TASK, dockerfile: '' };
  const project = await projectWith({ greet: SKILL_TASK, lost }, script, { agents: { own: { command: found } } });
  await project.output('run tasks -a builtin -a own -m o/m', { exitCode: 3 });
  const trials = await project.trials();
  expect(trials.filter(({ test }) => test === 'greet')).toMatchObject([
    { score: 1, notes: [expect.stringContaining('/skills/bare/SKILL.md starts with no name')] },
    { score: 1, notes: [] },
  ]);
  for (const { notes } of trials.filter(({ test }) => test === 'lost'))
    expect(notes).toContain("the test's skills folder /skills has no skill");
});
