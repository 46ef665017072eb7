// The mock's rules that hold on every protocol. Each protocol's own are in mock-rules-PROTOCOL.test.ts.
import { describe, expect, test } from 'vitest';
import { PREFLIGHT_PROMPT } from '../packages/models/src/preflight.ts';
import { startMock } from './support/mock.ts';
import { SMALLEST } from './support/mock-rules.ts';

describe.each(Object.keys(SMALLEST))('on %s', (protocol) => {
  const smallest = SMALLEST[protocol];
  const list = Object.keys(smallest).at(-1);

  test.each(['{', '[]', 'null'])('the body %s is rejected', async (body) => {
    const mock = await startMock();
    expect(await mock.post(protocol, body)).toMatchObject({ status: 400 });
    expect(mock.rejections).toHaveLength(1);
  });

  test('`acceptsUnknown` lets unknown fields and types through, and nothing else', async () => {
    const mock = await startMock(undefined, { acceptsUnknown: true });
    const [message] = smallest[list];
    const novel = protocol === 'gemini' ? { parts: [{ novelty: {} }] } : { content: [{ type: 'novelty' }] };
    await mock.post(protocol, { ...smallest, novelty: 1, [list]: [{ ...message, ...novel, novelty: 1 }] });
    expect([mock.requests.length, mock.rejections]).toEqual([1, []]);
    expect(await mock.post(protocol, { ...smallest, novelty: 1, [list]: [] })).toMatchObject({ status: 400 });
  });

  test('a wrong key and an unknown model are rejected', async () => {
    const { post } = await startMock(undefined, { keys: ['right'], rejectsOtherModels: true });
    const send = (key) =>
      post(protocol, smallest, { 'anthropic-version': '2023-06-01', authorization: `Bearer ${key}` });
    expect((await send('wrong')).status).toBe(protocol === 'gemini' ? 400 : 401);
    expect((await send('wrong')).body.error.message).toMatch(/key/);
    expect((await send('right')).status).toBe(protocol === 'openai-responses' ? 400 : 404);
  });

  test('the call before a sweep reaches the script only with `passesPreflight`', async () => {
    const body = JSON.stringify(smallest).replace('"hi"', JSON.stringify(PREFLIGHT_PROMPT));
    const send = async (options) =>
      JSON.stringify((await (await startMock(undefined, options)).post(protocol, body)).body);
    expect(await send({})).toContain('"ok"');
    expect(await send({ passesPreflight: true })).toContain('"Fine."');
  });
});

test("a script's own error is a 400 that says so, and no rejection", async () => {
  const mock = await startMock(() => {
    throw new Error('no shell tool');
  });
  const { status, body } = await mock.post('openai-chat', SMALLEST['openai-chat']);
  expect([status, body.error.message, mock.rejections]).toEqual([400, 'mock provider: no shell tool', []]);
});

test('a path of no protocol is not found', async () => {
  const { baseUrl } = await startMock();
  expect((await fetch(`${baseUrl}/embeddings`, { method: 'POST', body: '{}' })).status).toBe(404);
});
