import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '@evalfarm/shared';
import { MOCK_HEADER } from '../gateway/forward.ts';
import { PREFLIGHT_PROMPT } from '../preflight.ts';
import { assertFollowsRules, assertKeyShapeAndModel, RULES } from './check-request.ts';
import { countTokens, PromptCache, tokensOf } from './prompt-cache.ts';
import { conversationOf, readRequest } from './request.ts';
import { Rejection } from './rules.ts';
import type { MockModel, MockOptions, MockReply, MockRequest, MockScript, MockUsage } from './script.ts';
import { send, withDefaults } from './send.ts';
import { SentReplies } from './sent-replies.ts';

export * from './error-replies.ts';
export * from './script.ts';
export { runsCommands, scriptCall, shellCall } from './tools.ts';

export interface MockProvider {
  /** A provider's `baseUrl`, for every protocol. */
  baseUrl: string;
  close(): Promise<void>;
}

/** Starts a scripted model provider on loopback. Its replies carry a header, so that reports mark them as scripted. */
export async function startMockProvider(script: MockScript, options: MockOptions = {}): Promise<MockProvider> {
  let replies = 0;
  const sent = new SentReplies();
  const cache = new PromptCache();

  async function replyTo(request: MockRequest): Promise<MockReply> {
    const model = options.models?.[request.model] ?? {};
    assertFollowsRules(request, model, sent);
    const isPreflight = request.prompt === PREFLIGHT_PROMPT && !options.passesPreflight;
    const reply = isPreflight ? { text: 'ok' } : await script(model.dropsTools ? { ...request, tools: [] } : request);
    const countsTokens = options.countsTokens || model.contextTokens;
    if (!countsTokens || reply.usage !== undefined || (reply.status ?? 200) !== 200) return reply;
    return { ...reply, usage: countUsage(request, reply, model, cache) };
  }

  /** An error that is no `Rejection` comes from the script. It is a 400 too, so that nobody retries the call. */
  function errorReply({ url }: MockRequest, error: unknown): MockReply {
    if (!(error instanceof Rejection)) return { status: 400, text: `mock provider: ${messageOf(error)}` };
    const { status = 400, code, param, body } = error.details;
    options.onRejection?.({ url, status, message: error.message });
    return { status, text: error.message, errorCode: code, errorParam: param, errorBody: body };
  }

  async function respond(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const request = await readRequest(incoming, options);
    if (!request) {
      const message = `mock provider: no protocol has ${incoming.method} ${incoming.url}`;
      response.writeHead(404, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message } }));
      return;
    }
    let reply: MockReply;
    try {
      assertKeyShapeAndModel(request, options);
      reply = await replyTo({ ...request, ...conversationOf(request) });
    } catch (error) {
      reply = errorReply(request, error);
    }
    const scripted = withDefaults(reply, `mock${++replies}`);
    sent.add(scripted, request);
    await send(response, { ...request, model: options.models?.[request.model]?.id ?? request.model }, reply, scripted);
  }

  const server = createServer((incoming, response) => {
    response.setHeader(MOCK_HEADER, '1');
    respond(incoming, response).catch((error) => response.destroy(error));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

function countUsage(request: MockRequest, reply: MockReply, model: MockModel, cache: PromptCache): MockUsage {
  const prompt = RULES[request.protocol].promptOf(request);
  const reasoning = reply.reasoning === undefined ? undefined : countTokens(reply.reasoning);
  return {
    input: Math.min(tokensOf(prompt), model.contextTokens ?? Infinity),
    output: countTokens([reply.text, reply.toolCalls]) + (reasoning ?? 0),
    reasoning,
    // Ollama reports no cache.
    ...(request.dialect !== 'ollama' && cache.use(request.model, prompt, model.minCacheTokens)),
  };
}
