import { asFault, Fault, type McpServerSpec, type TestSpec, timerMs } from '@evalfarm/shared';
import { MCP_DIR, mcpLauncher, mcpSocket, runtimeScript } from '../guest/layout.ts';
import { HTTP_BRIDGE_VARIABLE, type HttpBridgeConfig, type McpRequest } from '../guest/relay/protocol.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Attempt } from '../trial/attempt.ts';
import type { RunBlobs } from '../trial/blobs.ts';
import { startBuiltin } from './builtin/loop.ts';
import { startCommand, startSolution } from './command.ts';
import { startDirect } from './direct.ts';
import { printingSolution } from './printed-answers.ts';
import { type Agent, NO_OUTPUT } from './work.ts';

const HTTP_SERVER_START_MS = timerMs('mcpServerStart', 60_000);

/** Sets up the job's agent, and the MCP servers that it may use. */
export async function startAgent(attempt: Attempt, sandbox: Sandbox | undefined): Promise<Agent> {
  if (!sandbox) return startWithoutContainer(attempt);
  const { job, test, model, blobs } = attempt;
  const { agent } = job;
  const mcpVariables = await setUpMcpServers(test, sandbox, blobs);
  switch (agent.kind) {
    case 'builtin':
    case 'direct':
      if (!model) throw new Fault('worker', `the agent ${agent.kind} needs a model`, false);
      return agent.kind === 'builtin'
        ? startBuiltin(attempt, agent, model, sandbox)
        : startDirect(attempt, agent, model, sandbox);
    case 'command':
      return startCommand(attempt, agent, sandbox, mcpVariables);
    case 'solution':
      return startSolution(attempt, agent.name, sandbox, mcpVariables);
    case 'nop':
      return { prepare: async () => async () => NO_OUTPUT };
    case 'imported':
      throw new Fault('worker', 'an imported agent cannot be run', false);
  }
}

async function startWithoutContainer(attempt: Attempt): Promise<Agent> {
  const { job, test, model } = attempt;
  const { agent } = job;
  if (agent.kind === 'direct' && model) return startDirect(attempt, agent, model, undefined);
  const solution = agent.kind === 'solution' && printingSolution(test, agent.name);
  if (!solution) throw new Fault('worker', `the agent ${agent.kind} needs a container or a model`, false);
  return solution;
}

/** Sets up a test's MCP servers, and returns the variable that tells an agent how to launch each over stdio. */
async function setUpMcpServers({ mcp }: TestSpec, sandbox: Sandbox, blobs: RunBlobs): Promise<Record<string, string>> {
  if (!mcp) return {};
  if (mcp.files) await sandbox.put(await blobs.bytes(mcp.files), { folder: MCP_DIR });
  const launches: Record<string, object> = {};
  for (const server of mcp.servers) {
    const { name } = server;
    const socket = mcpSocket(name);
    await sandbox.setUpMcpServer({ socket, ...asStdioServer(server) }).catch((error) => {
      throw asFault(error, 'sandbox', `the test's MCP server "${name}" did not start`);
    });
    await sandbox.write(mcpLauncher(name), `#!/bin/sh\n${runtimeScript('bridge.cjs', socket)}\n`);
    launches[name] = { command: mcpLauncher(name), args: [] };
  }
  return { EVALFARM_MCP_SERVERS: JSON.stringify(launches) };
}

function asStdioServer(server: McpServerSpec): Omit<McpRequest, 'socket'> {
  if ('command' in server) return { command: server.command, env: server.env };
  const config: HttpBridgeConfig = { ...server, startTimeoutMs: HTTP_SERVER_START_MS };
  return { command: runtimeScript('http-bridge.cjs'), env: { [HTTP_BRIDGE_VARIABLE]: JSON.stringify(config) } };
}
