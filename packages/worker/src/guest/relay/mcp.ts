import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { MCP_DIR } from '../layout.ts';
import type { McpRequest, RelayConfig } from './protocol.ts';

/** Servers run as the agent's user in this group, which alone can enter their folder. */
const MCP_GID = 64_999;

/** Starts the server for each connection to `socket`. The agent can talk to it, but not read its code or data. */
export async function offerMcpServer(
  { socket, command, env }: McpRequest,
  config: RelayConfig,
  uid: number,
): Promise<void> {
  mkdirSync(MCP_DIR, { recursive: true });
  chownSync(dirname(MCP_DIR), 0, MCP_GID);
  chmodSync(dirname(MCP_DIR), 0o750);
  const server = createServer({ pauseOnConnect: true }, (connection) => {
    const options = {
      cwd: config.workdir,
      env: { ...config.env, HOME: MCP_DIR, EVALFARM_MCP_DIR: MCP_DIR, ...env },
      uid,
      gid: MCP_GID,
    };
    const hangUp = (): void => void connection.destroy();
    connection.on('error', () => {});
    try {
      spawn('/bin/sh', ['-c', command], { ...options, stdio: [connection, connection, 'ignore'] })
        .on('error', hangUp)
        .on('exit', hangUp);
    } catch {
      hangUp();
    }
  });
  await once(server.listen({ path: socket, readableAll: true, writableAll: true }), 'listening');
}
