// Agents that are a command in the container: installed ones, a user's own, and a test's solutions.
import { commonProtocol } from '@evalfarm/models';
import { type AgentSpec, Fault, packFiles } from '@evalfarm/shared';
import { AGENT_BIN, AGENT_DIR, SHARED_CODEX_HOME } from '../guest/layout.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { putFiles } from '../trial/actions.ts';
import type { Attempt } from '../trial/attempt.ts';
import { adapterFiles, fillVariables, statePaths } from './adapter.ts';
import { installSkills } from './skills.ts';
import { type Agent, NO_OUTPUT, type PromptRequest, stepVariables } from './work.ts';

type Variables = Record<string, string>;

function variablesFor(request: PromptRequest, endpoints: Variables): Variables {
  return { ...endpoints, ...stepVariables(request), EVALFARM_AGENT_DIR: AGENT_DIR, EVALFARM_AGENT_BIN: AGENT_BIN };
}

export async function startCommand(
  attempt: Attempt,
  agent: Extract<AgentSpec, { kind: 'command' }>,
  sandbox: Sandbox,
  mcpVariables: Variables,
): Promise<Agent> {
  const { test, blobs, evidence } = attempt;
  const endpoints = { ...(await serveGateway(attempt, sandbox)), ...mcpVariables };
  const switchesUser = test.steps.some(({ user }) => user !== undefined);
  const sharesCodexHome = switchesUser && statePaths(agent).includes('.codex');
  const placeOf = (path: string): string =>
    `~/${path}`.replace(/^~\/\.codex(?=\/)/, sharesCodexHome ? SHARED_CODEX_HOME : '$&');
  if (test.skillsDir) endpoints.EVALFARM_SKILLS_DIR = test.skillsDir;
  if (agent.instructions) endpoints.EVALFARM_INSTRUCTIONS = agent.instructions;
  return {
    async prepare(request) {
      const variables = variablesFor(request, endpoints);
      const isFirstPrompt = evidence.agentRuns.length === 0;
      if (isFirstPrompt) {
        await putFiles({ files: agent.files, folder: AGENT_DIR }, sandbox, blobs);
        if (sharesCodexHome) await sandbox.put(await packFiles(new Map()), { folder: SHARED_CODEX_HOME });
        const servers = test.mcp?.servers.map(({ name }) => name) ?? [];
        for (const [path, text] of adapterFiles(agent, variables, servers)) await sandbox.write(placeOf(path), text);
      }
      // A step with a user of its own has another home folder.
      if (test.skillsDir && (isFirstPrompt || switchesUser))
        await installSkills(sandbox, test.skillsDir, isFirstPrompt);
      const command = (!isFirstPrompt && agent.resume) || agent.command;
      const env = { ...variables, EVALFARM_PROMPT: request.prompt, ...fillVariables(agent.env ?? {}, variables) };
      if (sharesCodexHome) Object.assign(env, { CODEX_HOME: SHARED_CODEX_HOME });
      return () => sandbox.execAgentCode({ command, env });
    },
  };
}

export function startSolution(
  { test, blobs }: Attempt,
  name: string,
  sandbox: Sandbox,
  mcpVariables: Variables,
): Agent {
  return {
    async prepare(request) {
      const action = test.solutions.find((solution) => solution.name === name)?.steps[request.stepIndex];
      if (action) await putFiles(action, sandbox, blobs);
      const env = { ...variablesFor(request, mcpVariables), EVALFARM_PROMPT: request.prompt };
      return async () => (action?.run ? sandbox.execAgentCode({ command: action.run, env }) : NO_OUTPUT);
    },
  };
}

/** Client libraries refuse to start without a key. The gateway drops this one and adds the real one. */
const PLACEHOLDER_KEY = 'evalfarm-placeholder';

/** Serves the gateway on a port in the container, and returns the variables that point an agent at it. */
async function serveGateway({ model, job: { agent } }: Attempt, sandbox: Sandbox): Promise<Record<string, string>> {
  if (!model) return {};
  const { provider, name } = model.route;
  const protocol = commonProtocol(provider, agent.kind === 'command' ? agent.protocols : undefined);
  if (!protocol)
    throw new Fault('worker', `in this worker's config, ${provider.name} speaks none of the agent's protocols`, true);
  const origin = `http://127.0.0.1:${await sandbox.listen((connection) => model.gateway.accept(connection))}`;
  return {
    EVALFARM_MODEL: name,
    EVALFARM_ORIGIN: origin,
    EVALFARM_BASE_URL: `${origin}/v1`,
    EVALFARM_PROTOCOL: protocol,
    EVALFARM_API_KEY: PLACEHOLDER_KEY,
  };
}
