// The requests that the mock rejects on OpenAI's chat completions.
import { expect, test } from 'vitest';
import { startMock } from './support/mock.ts';
import {
  accepts,
  afterReasoning,
  CLOSED_SCHEMA,
  LONG,
  OPEN_SCHEMA,
  rejects,
  SMALLEST,
  USER,
  withProperty,
} from './support/mock-rules.ts';

const protocol = 'openai-chat';
const tools = (more) => ({
  tools: [{ type: 'function', function: { name: 'f', parameters: OPEN_SCHEMA, ...more } }],
});
const calls = (...ids) => ({
  role: 'assistant',
  tool_calls: ids.map((id) => ({ id, type: 'function', function: { name: 'f', arguments: '{}' } })),
});
const result = (id) => ({ role: 'tool', tool_call_id: id, content: 'ok' });
const then = (...messages) => ({ messages: [USER, ...messages] });
const format = (schema, strict = true) => ({
  response_format: { type: 'json_schema', json_schema: { name: 'r', strict, schema } },
});

rejects(protocol, [
  ['no model', { model: undefined }, "Missing required parameter: 'model'."],
  ['an unknown field', { top_k: 5 }, "Unknown parameter: 'top_k'."],
  ['no messages', { messages: [] }, "Invalid 'messages'"],
  ['an unknown role', then({ role: 'model', content: 'x' }), "Invalid value: 'model'"],
  ['an unknown part', then({ role: 'user', content: [{ type: 'input_text', text: 'x' }] }), "'input_text'"],
  ['a result that is no text', then(calls('a'), { ...result('a'), content: {} }), "type for 'messages[2].content'"],
  ['a temperature over 2', { temperature: 2.5 }, 'decimal above maximum value'],
  ['an empty list of tools', { tools: [] }, "Invalid 'tools'"],
  ['a tool without its function', { tools: [{ type: 'function' }] }, "'tools[0].function'"],
  ["a dot in a tool's name", tools({ name: 'a.b' }), 'does not match pattern'],
  ['a list without items', tools({ parameters: withProperty({ type: 'array' }) }), 'array schema missing items'],
  ['a strict tool with an open schema', tools({ strict: true }), "'additionalProperties' is required"],
  ['a format with an optional field', format({ ...CLOSED_SCHEMA, required: [] }), "Missing 'a'"],
  ['a format with oneOf', format(withProperty({ oneOf: [] })), "In context=('properties', 'a'), 'oneOf'"],
  ['a format that is a list', format({ type: 'array', items: {} }), 'got \'type: "array"\''],
  ['JSON mode without the word', { response_format: { type: 'json_object' } }, "the word 'json'"],
  ['a tool choice without tools', { tool_choice: 'auto' }, "'tool_choice' parameter is only allowed"],
  ['parallel calls without tools', { parallel_tool_calls: false }, "'parallel_tool_calls' parameter"],
  ['stream options without a stream', { stream_options: { include_usage: true } }, "'stream' is enabled"],
  ['both output limits', { max_tokens: 9, max_completion_tokens: 9 }, 'at the same time'],
  ['an empty reply', then({ role: 'assistant', content: null }, USER), 'expected a string, got null'],
  ['an empty list of calls', then(calls(), USER), "Invalid 'messages[1].tool_calls'"],
  ['an unanswered call', then(calls('a', 'b'), result('a')), 'did not have response messages: b'],
  ['a prompt before a result', then(calls('a'), USER, result('a')), 'did not have response messages: a'],
  ['a result of no call', then(result('a')), "role 'tool' must be a response"],
  ['max_tokens', { max_tokens: 9 }, "Use 'max_completion_tokens' instead", { rejectsMaxTokens: true }],
  ['tools with reasoning', tools(), 'use /v1/responses', { rejectsToolsWithReasoning: true }],
  ['too much output', { max_completion_tokens: 2000 }, 'at most 1000', { maxOutputTokens: 1000 }],
  ['a temperature', { temperature: 0 }, "'temperature' does not support 0", { rejectsSampling: true }],
  ['a top-p', { top_p: 0.5 }, "'top_p' is not supported", { rejectsSampling: true }],
  ['another effort', { reasoning_effort: 'max' }, "Supported values are: 'low'", { efforts: ['low'] }],
  ['any effort', { reasoning_effort: 'low' }, "'reasoning_effort' is not supported", { efforts: [] }],
  ['a long prompt', then({ role: 'user', content: LONG }), 'your messages resulted in', { contextTokens: 200 }],
  ['no room for the output', { max_tokens: 199 }, '199 in the completion', { contextTokens: 200 }],
]);

accepts(protocol, [
  ['results in any order', then(calls('a', 'b'), result('b'), result('a'))],
  ['an unknown field in a message', then({ role: 'assistant', content: '', reasoning: 'x' }, USER)],
  ['a closed format', format(CLOSED_SCHEMA)],
  ['an open format that is not strict', format(OPEN_SCHEMA, false)],
]);

test('an error names the field and has a code', async () => {
  const { body } = await (await startMock()).post(protocol, { ...SMALLEST[protocol], top_k: 5 });
  expect(body.error).toMatchObject({ type: 'invalid_request_error', param: 'top_k', code: 'unknown_parameter' });
});

test('a reasoning model takes tools once its reasoning is off', async () => {
  const { post } = await startMock(undefined, {
    models: { m: { rejectsToolsWithReasoning: true, rejectsMaxTokens: true } },
  });
  const request = { ...SMALLEST[protocol], ...tools(), reasoning_effort: 'none', max_completion_tokens: 9 };
  expect(await post(protocol, request)).toMatchObject({ status: 200 });
});

test.each(['openrouter', 'anthropic', 'deepseek', 'ollama', 'llama.cpp'])(
  '%s ignores unknown fields',
  async (dialect) => {
    const { post } = await startMock(undefined, { dialect });
    expect(await post(protocol, { ...SMALLEST[protocol], top_k: 5 })).toMatchObject({ status: 200 });
  },
);

test.each([
  ['openrouter', 'reasoning_details', /"Provider returned error".*"raw":.*missing a thought_signature/],
  ['google', 'extra_content', /^400 \[\{"error".*missing a thought_signature/],
  ['deepseek', 'reasoning_content', /must be passed back/],
])('%s demands its %s back', async (dialect, field, error) => {
  const { body, next } = await afterReasoning(protocol, { dialect });
  const { message } = body.choices[0];
  const send = (change, ...later) =>
    next(then(JSON.parse(JSON.stringify(message, change)), result(message.tool_calls[0].id), ...later));
  const dropped = (key, value) => (key === field ? undefined : value);
  const altered = (key, value) => (['data', 'thought_signature', 'reasoning_content'].includes(key) ? 'AAAA' : value);
  expect(await send()).toBe('accepted');
  expect(await send(dropped)).toMatch(error);
  expect(await send(altered)).toMatch(/Corrupted thought signature|must be passed back/);
  expect(await send(dropped, USER)).toBe('accepted');
});

test('OpenRouter passes at most four breakpoints to Claude', async () => {
  const { post } = await startMock(undefined, { dialect: 'openrouter' });
  const send = (count) =>
    post(protocol, {
      model: 'anthropic/m',
      messages: Array(count).fill({ ...USER, cache_control: { type: 'ephemeral' } }),
    });
  expect(await send(4)).toMatchObject({ status: 200 });
  expect(await send(5)).toMatchObject({ body: { error: { message: expect.stringContaining('Found 5') } } });
});

test('llama.cpp rejects a long prompt in its own words, and Ollama cuts it', async () => {
  const send = async (dialect) =>
    (await startMock(undefined, { dialect, models: { m: { contextTokens: 200 } } })).post(protocol, {
      model: 'm',
      messages: [{ role: 'user', content: LONG }],
    });
  expect(await send('llama.cpp')).toMatchObject({
    status: 400,
    body: { error: { type: 'exceed_context_size_error', n_ctx: 200 } },
  });
  expect(await send('ollama')).toMatchObject({ status: 200, body: { usage: { prompt_tokens: 200 } } });
});

test('a model without tools drops them without a word', async () => {
  const mock = await startMock(undefined, { models: { m: { dropsTools: true } } });
  for (const model of ['m', 'other']) await mock.post(protocol, { ...SMALLEST[protocol], ...tools(), model });
  expect(mock.requests.map(({ tools }) => tools.length)).toEqual([0, 1]);
});
