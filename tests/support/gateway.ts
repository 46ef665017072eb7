import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:net';
import { modelSpecOf, pricerFor } from '@evalfarm/models';
import { AgentClock, providerHttpClient, Throttle } from '@evalfarm/models/gateway';
import { startMockProvider } from '@evalfarm/models/mock';
import { connectRedis, createLogger, Fault, RedisKeys } from '@evalfarm/shared';
import { WorkerHost } from '@evalfarm/worker';
import { beforeAll, onTestFinished } from 'vitest';
import { startPrivateRedis } from '../../packages/api/src/local-farm/redis.ts';
import { Gateway } from '../../packages/models/src/gateway/gateway.ts';
import { Recorder } from '../../packages/models/src/gateway/recorder.ts';
import { Upstream } from '../../packages/models/src/gateway/upstream.ts';
import { KEY, PROTOCOLS } from './project.ts';

/** Starts a Redis for this file's tests. Returns a function that connects to it for the length of one test. */
export function privateRedis() {
  let socket = '';
  beforeAll(async () => {
    const redis = await startPrivateRedis(await WorkerHost.open(createLogger('warn')));
    socket = redis.socket;
    return () => redis.stop();
  });
  return () => {
    const redis = connectRedis(socket);
    onTestFinished(() => redis.disconnect());
    return redis;
  };
}

const TOOL = { name: 'bash', description: 'Runs a command', parameters: { type: 'object', properties: {} } };

/** The path and body of a small valid call, by protocol. */
const CALLS = {
  'anthropic-messages': ({ model, prompt, stream, tools }) => [
    '/v1/messages',
    {
      model,
      stream,
      max_tokens: 1000,
      messages: [{ role: 'user', content: prompt }],
      tools: tools ? [{ name: TOOL.name, input_schema: TOOL.parameters }] : undefined,
    },
  ],
  'openai-chat': ({ model, prompt, stream, tools }) => [
    '/v1/chat/completions',
    {
      model,
      stream,
      messages: [{ role: 'user', content: prompt }],
      tools: tools ? [{ type: 'function', function: TOOL }] : undefined,
    },
  ],
  'openai-responses': ({ model, prompt, stream, tools }) => [
    '/v1/responses',
    { model, stream, input: prompt, tools: tools ? [{ type: 'function', strict: false, ...TOOL }] : undefined },
  ],
  gemini: ({ model, prompt, stream, tools }) => [
    `/v1beta/models/${model}:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`,
    {
      contents: [{ role: 'user', parts: [{ text: prompt }] }],
      tools: tools ? [{ functionDeclarations: [{ name: TOOL.name, description: TOOL.description }] }] : undefined,
    },
  ],
};

/**
 * One trial's gateway in front of the mock provider, with the test as its agent and no container. The provider gives
 * `replies`, one each call, and then behaves. Waits are recorded and not made. With `stopsAtWait`, the first one stops
 * the agent.
 */
export async function gatewayTo(redis, label, replies = [], options = {}) {
  const { mock: mockOptions, price, rpm, maxTurns = 50, timeoutMs = 3_600_000, stopsAtWait } = options;
  const [requests, waits, notes, stops] = [[], [], [], []];
  const mock = await startMockProvider((asked) => replies[requests.push(asked) - 1] ?? { text: 'Done.' }, mockOptions);
  const config = { models: new Map([[label.split('?')[0], { price, rpm }]]) };
  const model = modelSpecOf(label, config);
  const [providerName, name] = model.id.split('/');
  const protocol = options.protocol ?? PROTOCOLS[providerName] ?? 'openai-chat';
  const route = {
    provider: { name: providerName, baseUrl: mock.baseUrl, protocols: [protocol] },
    name,
    key: KEY,
    variables: {},
  };
  const throttle = new Throttle(redis, new RedisKeys(crypto.randomUUID()), model.id, route.provider, config);
  const http = providerHttpClient();
  const upstream = new Upstream(route, {
    http,
    throttleOf: () => throttle,
    runState: { reasonToStop: async () => options.reasonToStop?.(waits) },
    declineModel: async () => false,
    async freeSlotDuring(waiting, reason) {
      waiting.catch(() => {});
      waits.push({ reason, totalMs: upstream.waitedMs });
      if (stopsAtWait) throw new Fault('worker', `had to wait for ${reason}`, false);
    },
  });
  const recorder = new Recorder(await pricerFor(model), () => {});
  const rules = { route, model, hostedTools: false, renamesModel: false, maxCostUsd: undefined };
  const gateway = new Gateway(upstream, recorder, { ...rules, onNote: (note) => notes.push(note), onRequest() {} });
  const stopped = new AbortController();
  const clock = new AgentClock(timeoutMs, () => {});
  const stopAgent = (cause) => {
    stops.push(cause);
    stopped.abort();
  };
  gateway.open({ step: 1, maxTurns, clock, stopAgent });
  const server = createServer((connection) => gateway.accept(connection)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(async () => {
    clock.stop();
    await gateway.close();
    server.close();
    await Promise.all([http.destroy(), mock.close()]);
  });

  /** Makes a call with any further `fields`, and gives what came back before it ended, broke off or was stopped. */
  async function call({ prompt = 'hi', stream = true, tools = true, onText = () => {}, ...fields } = {}) {
    const [path, body] = CALLS[protocol]({ model: name, prompt, stream, tools });
    const headers = { 'anthropic-version': '2023-06-01' };
    const to = { host: '127.0.0.1', port: server.address().port, agent: false, signal: stopped.signal };
    const sent = request({ ...to, method: 'POST', path, headers }).end(JSON.stringify({ ...body, ...fields }));
    const got = { status: undefined, text: '', isWhole: false };
    try {
      const [response] = await once(
        sent.on('error', () => {}),
        'response',
      );
      got.status = response.statusCode;
      for await (const text of response.setEncoding('utf8')) {
        got.text += text;
        onText(got.text, () => sent.destroy());
      }
      return { ...got, isWhole: true };
    } catch {
      return got;
    }
  }

  const turns = () => recorder.calls().turns;
  return { call, turns, gateway, recorder, throttle, clock, requests, waits, notes, stops };
}
