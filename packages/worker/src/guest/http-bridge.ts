// A stdio MCP server that passes each message on to a server over HTTP. It runs in the container, so it reaches what the
// agent can reach and no more, and every agent that can launch a server can use one over HTTP.
import { setDefaultAutoSelectFamilyAttemptTimeout } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@evalfarm/shared/text';
import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ErrorCode, type JSONRPCMessage, type RequestId } from '@modelcontextprotocol/sdk/types.js';
import { EnvHttpProxyAgent, fetch } from 'undici';
import { HTTP_BRIDGE_VARIABLE, type HttpBridgeConfig } from './relay/protocol.ts';

// Node gives each address of "localhost" 250 ms, which a busy host may take from this process.
setDefaultAutoSelectFamilyAttemptTimeout(30_000);

const RETRY_MS = 250;
const GOODBYE_MS = 1000;
/** What a server that has not started yet looks like. */
const NOT_UP = /ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH/;

const { url, transport, headers, startTimeoutMs }: HttpBridgeConfig = JSON.parse(
  process.env[HTTP_BRIDGE_VARIABLE] ?? '',
);
const dispatcher = new EnvHttpProxyAgent({ bodyTimeout: 0, headersTimeout: 0 });
const startedAt = performance.now();
let hasAnswered = false;

function causeOf(error: unknown): string {
  return messageOf(error instanceof Error && error.cause ? error.cause : error);
}

const fetchWhenUp: FetchLike = async (to, init) => {
  for (;;) {
    try {
      const response = await fetch(to, { ...(init as object), dispatcher });
      hasAnswered = true;
      return response as unknown as Response;
    } catch (error) {
      if (hasAnswered || !NOT_UP.test(causeOf(error)) || performance.now() - startedAt > startTimeoutMs)
        throw new Error(causeOf(error));
      await sleep(RETRY_MS);
    }
  }
};

const options = { requestInit: { headers }, fetch: fetchWhenUp };
const server =
  transport === 'sse'
    ? new SSEClientTransport(new URL(url), options)
    : new StreamableHTTPClientTransport(new URL(url), options);
const client = new StdioServerTransport();
/** The id of the request that opens the session, until that is answered. */
let opening: RequestId | undefined;

/** A client starts a server that has exited again, and so gets a new session. */
function fail(error: unknown): void {
  process.stderr.write(`${url}: ${messageOf(error)}\n`, () => process.stdout.write('', () => process.exit(1)));
}

async function pass(message: JSONRPCMessage): Promise<void> {
  try {
    await server.send(message);
  } catch (error) {
    if (opening !== undefined) return fail(error);
    if ('method' in message && 'id' in message)
      await client.send({
        jsonrpc: '2.0',
        id: message.id,
        error: { code: ErrorCode.InternalError, message: messageOf(error) },
      });
    // These are how servers say that they have forgotten a session.
    if (error instanceof StreamableHTTPError && (error.code === 404 || error.code === 400)) fail(error);
  }
}

server.onmessage = (message: JSONRPCMessage) => {
  if ('result' in message && message.id === opening) {
    opening = undefined;
    server.setProtocolVersion(String(message.result.protocolVersion));
  }
  void client.send(message);
};
// The session of an SSE server ends with its stream.
server.onerror = (error) => error instanceof SseError && fail(error);

let passed = server.start().catch((error) => new Promise<void>(() => fail(error)));
client.onmessage = (message) => {
  if ('method' in message && 'id' in message && message.method === 'initialize') opening = message.id;
  // Calls may run side by side, but none may overtake the messages that open the session.
  const isCall = 'method' in message && 'id' in message && message.method !== 'initialize';
  passed = passed.then(() => (isCall ? void pass(message) : pass(message)));
};
process.stdin.on('end', () => {
  const goodbye = 'terminateSession' in server ? server.terminateSession().catch(() => {}) : undefined;
  void Promise.race([goodbye, sleep(GOODBYE_MS)]).then(() => process.exit(0));
});
void client.start();
