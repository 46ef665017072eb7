// The requests that the mock rejects on Gemini.
import { expect, test } from 'vitest';
import {
  accepts,
  afterReasoning,
  CLOSED_SCHEMA,
  GEMINI_USER,
  LONG,
  OPEN_SCHEMA,
  rejects,
} from './support/mock-rules.ts';

const protocol = 'gemini';
const CALL = { functionCall: { name: 'f', args: {} } };
const RESULT = { functionResponse: { name: 'f', response: { output: 'ok' } } };
const user = (...parts) => ({ role: 'user', parts });
const model = (...parts) => ({ role: 'model', parts });
const then = (...contents) => ({ contents: [GEMINI_USER, ...contents] });
const declare = (...functionDeclarations) => ({ tools: [{ functionDeclarations }] });
const taking = (parameters, more) => declare({ name: 'f', parameters, ...more });
const config = (generationConfig) => ({ generationConfig });
const thinking = (thinkingConfig) => config({ thinkingConfig });

rejects(protocol, [
  ['an unknown field', { stream: false }, 'Unknown name "stream": Cannot find field.'],
  ['an unknown setting', config({ maxTokens: 9 }), 'Unknown name "maxTokens" at \'generation_config\''],
  ['no contents', { contents: [] }, 'contents must not be empty'],
  ['a content without parts', then(model(), GEMINI_USER), 'contents[1].parts: parts must not be empty'],
  ['an empty part', then(model({}), GEMINI_USER), "required oneof field 'data'"],
  ['an empty prompt', { contents: [user({ text: '' })] }, 'must have a text parameter'],
  ['an unknown role', then({ role: 'assistant', parts: [{ text: 'x' }] }), 'valid role'],
  ['a temperature over 2', config({ temperature: 3 }), "Invalid value at 'generation_config.temperature'"],
  ['a level that no model has', thinking({ thinkingLevel: 'XHIGH' }), 'thinking_level'],
  ['a level with a budget', thinking({ thinkingLevel: 'LOW', thinkingBudget: 99 }), 'only one of'],
  ['a schema for plain text', config({ responseSchema: OPEN_SCHEMA }), "'text/plain' is unsupported"],
  ['JSON Schema as parameters', taking(CLOSED_SCHEMA), 'Unknown name "additionalProperties"'],
  ['both kinds of parameters', taking(OPEN_SCHEMA, { parametersJsonSchema: OPEN_SCHEMA }), 'must not be set'],
  ['a list without items', taking({ type: 'object', properties: { a: { type: 'array' } } }), 'items: missing field'],
  ['a required field that is not defined', taking({ ...OPEN_SCHEMA, required: ['b'] }), 'property is not defined'],
  ["a space in a tool's name", declare({ name: 'a b' }), 'function_declarations[0].name'],
  ['two tools of one name', declare({ name: 'f' }, { name: 'f' }), 'Duplicate function declaration'],
  ['a result that is text', then(model(CALL), user({ functionResponse: { name: 'f', response: 'ok' } })), 'response'],
  ['an unanswered call', then(model(CALL), GEMINI_USER), 'number of function response parts'],
  ['results in two contents', then(model(CALL, CALL), user(RESULT), user(RESULT)), 'number of function response'],
  ['a result of no call', then(user(RESULT)), 'immediately after a function call turn'],
  ['a call before any prompt', { contents: [model(CALL), user(RESULT)] }, 'immediately after a user turn'],
  ['too much output', config({ maxOutputTokens: 2000 }), 'to 1001 (exclusive)', { maxOutputTokens: 1000 }],
  ['another level', thinking({ thinkingLevel: 'medium' }), 'MEDIUM is not supported', { efforts: ['low'] }],
  ['not thinking', thinking({ thinkingBudget: 0 }), 'only works in thinking mode', { efforts: ['low'] }],
  ['a long prompt', then(user({ text: LONG })), 'exceeds the maximum number of tokens', { contextTokens: 200 }],
]);

accepts(protocol, [
  ['snake case and null', { system_instruction: GEMINI_USER, generation_config: { top_p: 0.5, seed: null } }],
  [
    'fields named like keywords',
    taking({ type: 'object', properties: { a_b: {}, type: {}, args: { type: 'string' } }, required: ['a_b'] }),
  ],
  ['JSON Schema in its own field', declare({ name: 'f', parametersJsonSchema: CLOSED_SCHEMA })],
  ['a schema for JSON', config({ responseMimeType: 'application/json', responseSchema: OPEN_SCHEMA })],
  ['a reply in chunks', then(model(CALL), model(CALL), model({ text: '' }), user(RESULT, RESULT))],
  [
    "a placeholder on another model's call",
    then(model({ ...CALL, thoughtSignature: 'skip_thought_signature_validator' }), user(RESULT)),
  ],
]);

test.each(['with', 'without'])("demands a thought signature back, %s the call's id", async (has) => {
  const { body, next } = await afterReasoning(protocol);
  const [signed] = body.candidates[0].content.parts;
  const part = has === 'with' ? signed : { ...signed, ...CALL };
  const send = (thoughtSignature, ...later) => next(then(model({ ...part, thoughtSignature }), user(RESULT), ...later));
  expect(await send(signed.thoughtSignature)).toBe('accepted');
  expect(await send(undefined)).toMatch(/^400 .*missing a thought_signature.*INVALID_ARGUMENT/);
  expect(await send('skip_thought_signature_validator')).toMatch('missing a thought_signature');
  expect(await send('AAAA')).toMatch('Corrupted thought signature');
  expect(await send(undefined, model({ text: 'Done.' }), GEMINI_USER)).toBe('accepted');
});
