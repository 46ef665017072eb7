import type { ChildProcess, StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, mkdirSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { MCP_DIR } from '../layout.ts';
import type { Owner } from '../pipes.ts';
import { spawnAs } from '../spawn-as.ts';
import type { McpRequest, RelayConfig } from './protocol.ts';

type Launch = (stdio: StdioOptions) => ChildProcess;

/** Servers run as the agent's user in this group, which alone can enter their folder. */
const MCP_GID = 64_999;
const EXIT_WAIT_MS = 2000;
const INITIALIZE_REQUEST = {
  jsonrpc: '2.0',
  id: 0,
  method: 'initialize',
  params: { protocolVersion: '2025-03-26', capabilities: {}, clientInfo: { name: 'evalfarm', version: '1' } },
};

/** Starts the server for each connection to `socket`. The agent can talk to it, but not read its code or data. */
export async function setUpMcpServer(
  { socket, command, env }: McpRequest,
  config: RelayConfig,
  user: Owner,
): Promise<void> {
  mkdirSync(MCP_DIR, { recursive: true });
  chownSync(dirname(MCP_DIR), 0, MCP_GID);
  chmodSync(dirname(MCP_DIR), 0o750);
  const variables = { ...config.env, HOME: MCP_DIR, EVALFARM_MCP_DIR: MCP_DIR, ...env };
  const launch: Launch = (stdio) =>
    spawnAs({ ...user, gid: MCP_GID }, ['/bin/sh', '-c', command], { cwd: config.workdir, env: variables, stdio });
  await assertServerStarts(launch);
  const server = createServer({ pauseOnConnect: true }, (connection) => serve(launch, connection));
  await once(server.listen({ path: socket, readableAll: true, writableAll: true }), 'listening');
}

export async function connectToMcpServer(socket: string): Promise<Socket> {
  const connection = connect(socket);
  await once(connection, 'connect');
  return connection;
}

/**
 * Checks that the server starts and answers. If it does not, the test is at fault, and the agent must not get a zero.
 */
async function assertServerStarts(launch: Launch): Promise<void> {
  const child = launch('pipe');
  let stderr = '';
  child.stderr?.on('data', (chunk) => {
    stderr = (stderr + chunk).slice(-1000);
  });
  child.stdin?.on('error', () => {}).write(`${JSON.stringify(INITIALIZE_REQUEST)}\n`);
  await new Promise((resolve, reject) => {
    child.stdout?.on('data', resolve);
    child
      .on('error', reject)
      .on('close', (code) => reject(new Error(`it exited with ${code} before it answered: ${stderr.trim()}`)));
  });
  // In MCP, closing stdin asks a server to exit. One that is slow to do so would count as left running by the agent.
  child.stdin?.end();
  if (child.exitCode === null) await once(child, 'exit', { signal: AbortSignal.timeout(EXIT_WAIT_MS) }).catch(() => {});
}

function serve(launch: Launch, connection: Socket): void {
  const hangUp = (): void => void connection.destroy();
  connection.on('error', () => {});
  try {
    launch([connection, connection, 'ignore']).on('error', hangUp).on('exit', hangUp);
  } catch {
    hangUp();
  }
}
