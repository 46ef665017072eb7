// The requests that the mock rejects on Anthropic's messages.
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

const protocol = 'anthropic-messages';
const tool = { name: 'f', input_schema: OPEN_SCHEMA };
const text = (text, more) => ({ type: 'text', text, ...more });
const marked = (ttl) => text('x', { cache_control: { type: 'ephemeral', ttl } });
const call = (id) => ({ type: 'tool_use', id, name: 'f', input: {} });
const result = (id, more) => ({ type: 'tool_result', tool_use_id: id, content: 'ok', ...more });
const user = (...content) => ({ role: 'user', content });
const assistant = (...content) => ({ role: 'assistant', content });
const then = (...messages) => ({ messages: [USER, ...messages] });
const format = (schema) => ({ output_config: { format: { type: 'json_schema', schema } } });
const budget = (budget_tokens) => ({ thinking: { type: 'enabled', budget_tokens } });
const adaptive = { thinking: { type: 'adaptive' } };

rejects(protocol, [
  ['no output limit', { max_tokens: undefined }, 'max_tokens: Field required'],
  ['an unknown field', { seed: 1 }, 'seed: Extra inputs are not permitted'],
  ['an unknown field in a block', then(user(text('x', { id: 1 }))), 'messages.1.content.0.id: Extra inputs'],
  ['an unknown role', then({ role: 'tool', content: 'x' }), "messages.1.role: Input should be 'user' or"],
  ['a field of a beta without its header', { context_management: {} }, 'context_management: Extra inputs'],
  ['a temperature over 1', { temperature: 1.5 }, 'temperature: Input should be less than or equal to 1'],
  ['an effort that no model has', { output_config: { effort: 'minimal' } }, 'output_config.effort: Input should'],
  ['a tool without a schema', { tools: [{ name: 'f' }] }, 'tools.0.input_schema: Field required'],
  ["a dot in a tool's name", { tools: [{ ...tool, name: 'a.b' }] }, 'tools.0.name: String should match pattern'],
  ['two tools of one name', { tools: [tool, tool] }, 'Tool names must be unique'],
  ['the choice of a missing tool', { tools: [tool], tool_choice: { type: 'tool', name: 'g' } }, "'g' not found"],
  ['a forced call without tools', { tool_choice: { type: 'any' } }, 'while providing tools'],
  ['a strict tool with an open schema', { tools: [{ ...tool, strict: true }] }, "'additionalProperties' must"],
  ['a format with an open schema', format(OPEN_SCHEMA), "'additionalProperties' must"],
  ['a format with bounds', format(withProperty({ type: 'number', maximum: 1 })), 'maximum are not supported'],
  ['a format with a least length', format(withProperty({ type: 'array', minItems: 2 })), "'minItems'"],
  ['thinking with a temperature', { ...adaptive, temperature: 0 }, 'may only be set to 1'],
  ['thinking with a top-k', { ...adaptive, top_k: 5 }, '`top_k` must be unset'],
  ['a tiny thinking budget', budget(100), 'greater than or equal to 1024'],
  ['a budget that fills the output', budget(2000), 'must be greater than `thinking.budget_tokens`'],
  ['a budget with a forced call', { ...budget(1024), tools: [tool], tool_choice: { type: 'any' } }, 'forces tool'],
  ['no messages', { messages: [] }, 'messages: Length should be at least 1'],
  ['an empty message', then(assistant(), USER), 'messages.1: all messages must have non-empty content'],
  ['empty text', then(assistant(text('')), USER), 'must be non-empty'],
  ['blank text', { messages: [{ role: 'user', content: ' \n' }] }, 'non-whitespace'],
  ['an empty system block', { system: [text('')] }, 'system: text content blocks'],
  ['an empty error', then(assistant(call('a')), user(result('a', { content: '', is_error: true }))), 'is_error'],
  ['arguments that are text', then(assistant({ ...call('a'), input: '{' }), user(result('a'))), 'valid object'],
  ['an unanswered call', then(assistant(call('a'), call('b')), user(result('a'))), 'immediately after: b.'],
  ['text before a result', then(assistant(call('a')), user(text('x'), result('a'))), 'immediately after: a.'],
  ['a result of no call', then(assistant(text('x')), user(result('a'))), 'unexpected `tool_use_id`'],
  ['two results of a call', then(assistant(call('a')), user(result('a'), result('a'))), 'a single result'],
  ['two calls of one id', then(assistant(call('a'), call('a')), user(result('a'))), 'must be unique'],
  ['a call by the user', then(user(call('a'))), 'can only be in `assistant` messages'],
  ['five breakpoints', { system: [marked(), marked()], ...then(user(marked(), marked(), marked())) }, 'Found 5'],
  [
    'a fifth, automatic breakpoint',
    { system: Array(4).fill(marked()), cache_control: { type: 'ephemeral' } },
    'Found 5',
  ],
  ['a long-lived breakpoint after a short one', { system: [marked(), marked('1h')] }, "ttl='1h'"],
  ['too much output', {}, 'max_tokens: 2000 > 1000', { maxOutputTokens: 1000 }],
  ['a temperature', { temperature: 0 }, '`temperature` is deprecated', { rejectsSampling: true }],
  ['a top-p', { top_p: 0.5 }, '`top_p` is deprecated', { rejectsSampling: true }],
  ['another effort', { output_config: { effort: 'max' } }, "effort level 'max'", { efforts: ['low'] }],
  ['any effort', { output_config: { effort: 'low' } }, 'the effort parameter', { efforts: [] }],
  ['thinking', adaptive, 'adaptive thinking is not supported', { efforts: [] }],
  ['not thinking', { thinking: { type: 'disabled' } }, 'thinking.type.disabled', { efforts: ['low'] }],
  ['a prefill', then(assistant(text('The'))), 'prefill', { rejectsPrefill: true }],
  ['a long prompt', { system: LONG }, 'prompt is too long', { contextTokens: 200 }],
  ['long tools', { tools: [{ ...tool, description: LONG }] }, 'prompt is too long', { contextTokens: 200 }],
]);

accepts(protocol, [
  ['results in two messages', then(assistant(call('a'), call('b')), user(result('b')), user(result('a'), text('x')))],
  ['an empty result', then(assistant(call('a')), user(result('a', { content: '' })))],
  ['four breakpoints', { system: [marked('1h'), marked(), marked(), marked()] }],
  ["the provider's own tools", { tools: [{ type: 'bash_20250124', name: 'bash' }] }],
  ['a closed format', format(CLOSED_SCHEMA)],
]);

test('demands a version, and takes the fields of a beta with its header', async () => {
  const { post } = await startMock();
  expect((await post(protocol, SMALLEST[protocol], {})).body).toMatchObject({
    type: 'error',
    error: { type: 'invalid_request_error', message: 'anthropic-version: header is required' },
  });
  const headers = { 'anthropic-version': '2023-06-01', 'anthropic-beta': 'context-management-2025-06-27' };
  expect(await post(protocol, { ...SMALLEST[protocol], context_management: {} }, headers)).toMatchObject({
    status: 200,
  });
});

test.each([
  ['signature', {}],
  ['data', { redactsReasoning: true }],
])('demands thinking back with its %s', async (field, reply) => {
  const { body, next } = await afterReasoning(protocol, { reply });
  const [thinking, use] = body.content;
  const send = (...blocks) => next(then(assistant(...blocks, use), user(result(use.id))));
  expect(await send(thinking)).toBe('accepted');
  expect(await send()).toMatch(/^400 .*Expected `thinking`/);
  expect(await send({ ...thinking, [field]: 'AAAA' })).toMatch(`Invalid \`${field}\``);
  if (field === 'signature') expect(await send({ ...thinking, thinking: 'Other.' })).toMatch('cannot be modified');
  expect(await next(then(assistant(use), user(result(use.id)), assistant(text('Done.')), USER))).toBe('accepted');
});
