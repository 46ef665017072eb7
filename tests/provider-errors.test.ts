// What the gateway makes of the errors that real providers send.
import { openrouterUpstreamError, SPENT_QUOTAS } from '@evalfarm/models/mock';
import { Fault, patienceFor } from '@evalfarm/shared';
import { describe, expect, test } from 'vitest';
import { gatewayTo, privateRedis } from './support/gateway.ts';

const connect = privateRedis();
const start = (...args) => gatewayTo(connect(), ...args);
const HOUR_MS = 3_600_000;

test('a call is not sent if its run was stopped while it waited for a rate limit', async () => {
  const reasonToStop = (waits) => waits.length > 0 && new Fault('worker', 'stopped', false);
  const { call, requests, waits } = await start('o/m', [], { rpm: 70, reasonToStop });
  await Promise.all([call(), call()]);
  expect(waits).toHaveLength(1);
  // The first may be stopped too, along with the agent.
  expect(requests.length).toBeLessThan(2);
});

describe('a spent quota', () => {
  test.each(Object.entries(SPENT_QUOTAS))('(%s) is neither retried nor waited for', async (name, reply) => {
    const provider = { anthropic: 'a', gemini: 'g' }[/^[a-z]+/.exec(name)[0]] ?? 'o';
    const { call, requests, throttle } = await start(`${provider}/m`, [reply], { stopsAtWait: true });
    await call();
    expect(requests).toHaveLength(1);
    expect(patienceFor(await throttle.currentPause(), HOUR_MS)).toBe(0);
  });

  test('is recognised in mid-stream', async () => {
    const { status, errorBody: body } = SPENT_QUOTAS.anthropicSpendCap;
    const replies = [{ text: 'Half', midStreamError: { status, body } }];
    const { call, requests, throttle } = await start('a/m', replies, { stopsAtWait: true });
    await call();
    await call();
    expect([requests.length, await throttle.currentPause()]).toMatchObject([1, { isSpent: true }]);
  });

  test("is not what OpenRouter's 402 for one large call means", async () => {
    const reply = { status: 402, text: 'This request requires more credits, or fewer max_tokens.' };
    const { call, throttle } = await start('o/m', [{}, reply], { stopsAtWait: true });
    await call();
    await call();
    expect(patienceFor(await throttle.currentPause(), HOUR_MS)).toBe(HOUR_MS);
  });
});

describe.each([429, 503])('a long Retry-After with a %d', (status) => {
  const asksFor = (seconds) => [{ status, headers: { 'retry-after': String(seconds) } }];

  test('pauses the model, and holds back no call once the pause is over', async () => {
    const { call, requests, throttle } = await start('o/m', asksFor(86_400), { stopsAtWait: true });
    await call();
    expect(requests).toHaveLength(1);
    expect(patienceFor(await throttle.currentPause(), HOUR_MS)).toBeLessThan(HOUR_MS);
    // A call that was under way is answered, or the run is resumed.
    await throttle.answered();
    expect((await throttle.admit(1, () => Promise.reject(new Error('had to wait')))).isProbe).toBe(false);
  });

  test('that fits into the patience is waited for, even if the model has never answered', async () => {
    const { call, throttle } = await start('o/m', asksFor(300), { stopsAtWait: true });
    await call();
    expect(patienceFor(await throttle.currentPause(), HOUR_MS)).toBe(HOUR_MS);
  });
});

test.each([
  ['o', { status: 400, errorCode: 'content_filter', text: 'The prompt triggered a policy.' }],
  ['r', { status: 400, errorCode: 'invalid_prompt', text: 'Invalid prompt: your prompt was flagged.' }],
  ['r', { text: 'Half', midStreamError: { status: 400, code: 'bio_policy', message: 'Blocked.' } }],
  ['a', { status: 400, text: 'Output blocked by content filtering policy' }],
  ['o', { status: 403, errorBody: { error: { code: 403, message: 'Flagged.', metadata: { reasons: ['violence'] } } } }],
])('provider %s: %j is a refusal, which is not retried', async (provider, reply) => {
  const { call, requests, gateway } = await start(`${provider}/m`, [reply]);
  await call();
  expect([requests.length, await gateway.close()]).toMatchObject([1, { kind: 'refused' }]);
});

describe("the error behind OpenRouter's", () => {
  const failsWith = (status, raw, more) => [
    { status, errorBody: openrouterUpstreamError(status, raw, 'Acme'), ...more },
  ];
  const TOO_LONG = { error: { type: 'invalid_request_error', message: 'prompt is too long: 9 tokens > 8 maximum' } };

  test.each([
    [400, TOO_LONG, {}, 'too-long', 'prompt is too long'],
    [502, TOO_LONG, {}, 'too-long', 'prompt is too long'],
    [400, TOO_LONG, { inBand: true }, 'too-long', 'prompt is too long'],
    [400, 'roles must alternate', {}, 'bad-request', 'roles must alternate'],
    [400, { error: { code: 'content_filter', message: 'Filtered.' } }, {}, 'refused', 'Filtered.'],
  ])('%d for %j %j is %s', async (status, raw, more, kind, words) => {
    const { call, gateway } = await start('openrouter/m', failsWith(status, raw, more), {
      mock: { dialect: 'openrouter' },
    });
    expect((await call()).status).toBe(400);
    expect(await gateway.close()).toMatchObject({ kind, message: expect.stringContaining(`from Acme: ${words}`) });
  });

  test('may be a spent quota, or name a setting', async () => {
    const spent = await start('openrouter/m', failsWith(429, SPENT_QUOTAS.geminiDaily.errorBody), {
      stopsAtWait: true,
    });
    await spent.call();
    expect(await spent.throttle.currentPause()).toMatchObject({ isSpent: true });

    const cold = await start('openrouter/m?temperature=0', failsWith(400, 'temperature must be above 0'));
    await cold.call();
    expect((await cold.gateway.close()).message).toContain('rejects the setting temperature=0');
  });
});

describe('a setting that the model rejects', () => {
  const withModel = (m) => ({ mock: { models: { m } } });
  const errorNaming = (words) => ({ kind: 'provider', retryable: false, message: expect.stringContaining(words) });

  test.each([
    ...['a', 'o', 'r', 'g'].flatMap((provider) => [
      [provider, 'maxTokens=9000', { maxOutputTokens: 8000 }],
      [provider, 'reasoningEffort=low', { efforts: ['high'] }],
      [provider, 'reasoningEffort=low', { efforts: [] }],
    ]),
    ...['a', 'o', 'r'].flatMap((provider) => [
      [provider, 'temperature=0.5', { rejectsSampling: true }],
      [provider, 'topP=0.5', { rejectsSampling: true }],
    ]),
    ['g', 'reasoningEffort=none', { efforts: ['high'] }],
    ['o', 'maxTokens=9000', { contextTokens: 8000 }],
    ['o', 'maxTokens=9000', { rejectsMaxTokens: true }],
    ['o', 'reasoningEffort=low', { rejectsToolsWithReasoning: true }],
  ])('provider %s: %s for %j is an error that names it', async (provider, setting, model) => {
    const { call, gateway } = await start(`${provider}/m?${setting}`, [], withModel(model));
    expect((await call()).status).toBe(400);
    expect(await gateway.close()).toMatchObject(errorNaming(`the model rejects the setting ${setting}: `));
  });

  test.each([
    [{ max_tokens: 99 }, { rejectsMaxTokens: true }, "the agent's own max_tokens=99"],
    [{}, { rejectsToolsWithReasoning: true }, 'tools with its default reasoningEffort'],
  ])("the agent's own %j for %j is an error, whenever its title is answered", async (fields, model, words) => {
    const { call, gateway } = await start('o/m', [], withModel(model));
    const statuses = [await call({ tools: false }), await call(fields), await call({ tools: false })];
    expect(statuses.map(({ status }) => status)).toEqual([200, 400, 200]);
    expect(await gateway.close()).toMatchObject(errorNaming(words));
  });

  test('reaches the agent as it was sent, and leaves no trace after a good call', async () => {
    const errorBody = '{"type":"error",  "error":{"message":"max_tokens: 128000 > 8000, which is the maximum"}}';
    const { call, gateway, recorder, turns, notes, stops } = await start('a/m', [{ status: 400, errorBody }], {
      maxTurns: 1,
    });
    expect(await call({ max_tokens: 128_000 })).toMatchObject({ status: 400, text: errorBody });
    await call({ max_tokens: 8000 });
    expect([await gateway.close(), notes, stops, turns().length]).toEqual([undefined, [], [], 1]);
    expect(recorder.usage).toMatchObject({ inputTokens: 100, estimated: false });
  });

  test('is an error in a later call too if it takes much of the context, and otherwise the prompt is too long', async () => {
    const failureWith = async (maxTokens, promptTokens) => {
      const { call, gateway } = await start(`o/m?maxTokens=${maxTokens}`, [], withModel({ contextTokens: 8000 }));
      expect((await call()).status).toBe(200);
      await call({ prompt: 'word'.repeat(promptTokens) });
      return gateway.close();
    };
    expect(await failureWith(6000, 3000)).toMatchObject(errorNaming('maxTokens=6000'));
    expect(await failureWith(1000, 7500)).toMatchObject({ kind: 'too-long' });
    expect(await failureWith(6000, 9000)).toMatchObject({ kind: 'too-long' });
  });

  test.each([
    [{ temperature: 0.5 }, undefined],
    [{ max_tokens: 1e6 }, undefined],
    [{}, { status: 400, text: "Invalid 'messages[1].name': 'temperature'" }],
  ])('is no way for an agent to turn its failure into an error: %j %j', async (fields, reply) => {
    const model = { rejectsSampling: true, contextTokens: 8000 };
    const { call, gateway } = await start('o/m', [{ text: 'Done.' }, reply], withModel(model));
    await call({ temperature: 1 });
    expect((await call({ temperature: 1, ...fields })).status).toBe(400);
    const failure = await gateway.close();
    expect(failure).not.toBeInstanceOf(Fault);
    expect(failure.kind).toBe('bad-request');
  });

  test("is not max_tokens where the gateway chooses the field, for OpenAI's reasoning models at any provider", async () => {
    const { call } = await start('o/gpt-5?maxTokens=99', [], {
      mock: { models: { 'gpt-5': { rejectsMaxTokens: true } } },
    });
    expect((await call()).status).toBe(200);
  });
});
