import { expect, test } from 'vitest';
import { startMock } from './mock.ts';

export const USER = { role: 'user', content: 'hi' };
export const GEMINI_USER = { role: 'user', parts: [{ text: 'hi' }] };
export const SMALLEST = {
  'anthropic-messages': { model: 'm', max_tokens: 2000, messages: [USER] },
  'openai-chat': { model: 'm', messages: [USER] },
  'openai-responses': { model: 'm', input: [USER] },
  gemini: { contents: [GEMINI_USER] },
};
export const OPEN_SCHEMA = { type: 'object', properties: { a: { type: 'string' } } };
export const CLOSED_SCHEMA = { ...OPEN_SCHEMA, required: ['a'], additionalProperties: false };
export const withProperty = (a) => ({ ...CLOSED_SCHEMA, properties: { a } });
export const LONG = 'word '.repeat(200);
const THINKS_AND_CALLS = { reasoning: 'Let me look.', toolCalls: [{ name: 'f', arguments: {} }] };

/**
 * Each row changes a request that the mock accepts into one that the real provider rejects. A row is
 * [what is wrong, the fields that make it so, the error's words, what the model accepts].
 */
export function rejects(protocol, rows) {
  test.each(rows.map(([name, fields, words, model]) => [name, { fields, words, model }]))(
    'rejects %s',
    async (_name, { fields, words, model }) => {
      const request = { ...SMALLEST[protocol], ...fields };
      const mock = await startMock(undefined, { models: { m: model } });
      const { status, body } = await mock.post(protocol, request);
      expect([status, body.error?.message]).toEqual([400, expect.stringContaining(words)]);
      expect(mock.requests).toEqual([]);
      expect(mock.rejections).toMatchObject([{ status: 400, message: body.error.message }]);
      // Another model takes the same request.
      if (model) expect(await (await startMock()).post(protocol, request)).toMatchObject({ status: 200 });
    },
  );
}

export function accepts(protocol, rows) {
  test.each(rows)('accepts %s', async (_name, fields) => {
    const mock = await startMock();
    const { status } = await mock.post(protocol, { ...SMALLEST[protocol], ...fields });
    expect([status, mock.rejections]).toEqual([200, []]);
  });
}

/** Has the mock reason and call a tool. Gives its reply, and a function that sends the next request. */
export async function afterReasoning(protocol, { fields, reply, ...options } = {}) {
  const mock = await startMock({ ...THINKS_AND_CALLS, ...reply }, options);
  const { body } = await mock.post(protocol, { ...SMALLEST[protocol], ...fields });
  const next = async (more) => {
    const { status, body } = await mock.post(protocol, { ...SMALLEST[protocol], ...fields, ...more });
    return status === 200 ? 'accepted' : `${status} ${JSON.stringify(body)}`;
  };
  return { body, next };
}
