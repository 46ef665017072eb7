// The requests that the mock rejects on OpenAI's responses.
import { expect, test } from 'vitest';
import { accepts, afterReasoning, CLOSED_SCHEMA, LONG, OPEN_SCHEMA, rejects, USER } from './support/mock-rules.ts';

const protocol = 'openai-responses';
const call = (call_id) => ({ type: 'function_call', call_id, name: 'f', arguments: '{}' });
const result = (call_id) => ({ type: 'function_call_output', call_id, output: 'ok' });
const then = (...items) => ({ input: [USER, ...items] });
const format = (schema, strict) => ({ text: { format: { type: 'json_schema', name: 'r', schema, strict } } });
const said = (role, type) => ({ role, content: [{ type, text: 'x' }] });

rejects(protocol, [
  ["chat's output limit", { max_tokens: 99 }, "Unknown parameter: 'max_tokens'."],
  ['an unknown field in an item', then({ ...USER, name: 'x' }), "Unknown parameter: 'input[1].name'."],
  ['an unknown item', then({ type: 'tool' }), "Invalid value: 'tool'"],
  ['no input', { input: [] }, "Missing required parameter: 'input'."],
  ['an output limit under 16', { max_output_tokens: 15 }, 'Expected a value >= 16, but got 15'],
  ["a tool in chat's shape", { tools: [{ type: 'function', function: { name: 'f' } }] }, "'tools[0].name'"],
  [
    'a strict tool with an open schema',
    { tools: [{ type: 'function', name: 'f', parameters: OPEN_SCHEMA, strict: true }] },
    "for function 'f'",
  ],
  ['a format with an open schema', format(OPEN_SCHEMA), "for response_format 'r'"],
  ['JSON mode without the word', { text: { format: { type: 'json_object' } } }, "the word 'json'"],
  ['input from the model', then(said('assistant', 'input_text')), "Invalid value: 'input_text'"],
  ['output from the user', then(said('user', 'output_text')), "Invalid value: 'output_text'"],
  ['reasoning without a summary', then({ type: 'reasoning', id: 'rs_1' }), "'input[1].summary'"],
  ['an item twice', then({ ...USER, id: 'msg_1' }, { ...USER, id: 'msg_1' }), 'Duplicate item'],
  ['an unanswered call', then(call('a'), call('b'), result('a')), 'No tool output found for function call b.'],
  ['a result before its call', then(result('a'), call('a')), 'No tool call found'],
  ['an unknown earlier response', { previous_response_id: 'resp_1' }, "'resp_1' not found"],
  ['too much output', { max_output_tokens: 2000 }, '<= 1000', { maxOutputTokens: 1000 }],
  ['a temperature', { temperature: 0 }, "'temperature' is not supported", { rejectsSampling: true }],
  ['a top-p', { top_p: 0.5 }, "'top_p' is not supported", { rejectsSampling: true }],
  ['another effort', { reasoning: { effort: 'max' } }, "'reasoning.effort' does not support", { efforts: ['low'] }],
  ['a long prompt', { instructions: LONG }, 'exceeds the context window', { contextTokens: 200 }],
]);

accepts(protocol, [
  ['a prompt between a call and its result', then(call('a'), USER, result('a'))],
  ['a closed format', format(CLOSED_SCHEMA)],
  ['an open format that is not strict', format(OPEN_SCHEMA, false)],
]);

test('demands encrypted reasoning back when nothing is stored', async () => {
  const { body, next } = await afterReasoning(protocol, { fields: { store: false } });
  const [reasoning, made] = body.output;
  const send = (...items) => next(then(...items, made, result(made.call_id)));
  expect(await send(reasoning)).toBe('accepted');
  expect(await send({ ...reasoning, id: undefined })).toBe('accepted');
  expect(await send()).toMatch(/^400 .*without its required 'reasoning' item/);
  expect(await next(then({ ...made, id: undefined }, result(made.call_id)))).toBe('accepted');
  expect(await send({ ...reasoning, encrypted_content: 'AAAA' })).toMatch(/^400 .*invalid_encrypted_content/);
  expect(await send({ ...reasoning, encrypted_content: null })).toMatch(/^404 .*Items are not persisted/);
  expect(await send({ type: 'item_reference', id: reasoning.id })).toMatch(/^404 .*Items are not persisted/);
  expect(await next({ previous_response_id: body.id })).toMatch('previous_response_not_found');
});

test('takes references to a stored response', async () => {
  const { body, next } = await afterReasoning(protocol);
  const answer = result(body.output[1].call_id);
  expect(await next(then(...body.output.map(({ id }) => ({ type: 'item_reference', id })), answer))).toBe('accepted');
  expect(await next({ previous_response_id: body.id, input: [answer] })).toBe('accepted');
  expect(await next({ previous_response_id: body.id })).toMatch('No tool output found');
});
