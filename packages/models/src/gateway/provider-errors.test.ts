import { expect, test } from 'vitest';
import { classifyError, inBandError, isBadKey, retryAfterMs } from './provider-errors.ts';

test.each([
  [429, 'Rate limit reached', 'busy'],
  [429, '{"error":{"code":"insufficient_quota"}}', 'quota'],
  [400, 'Your credit balance is too low', 'quota'],
  [429, '{"error":{"details":[{"violations":[{"quotaId": "GenerateRequestsPerDay"}]}]}}', 'quota'],
  [429, 'Request too large for this model on tokens per min', 'too-long'],
  [400, 'API key not valid. Please pass a valid API key.', 'rejected'],
  [400, 'Bad message: "requestsPerDay", Your credit balance', 'bad-request'],
  [503, 'the context window pool is full', 'outage'],
  [500, 'Failed to parse tool call arguments as JSON', 'bad-request'],
  [401, '', 'rejected'],
  [404, 'model: nope', 'rejected'],
  [400, '{"error":{"code":"context_length_exceeded"}}', 'too-long'],
  [413, '', 'too-long'],
  [400, 'messages: roles must alternate', 'bad-request'],
  [529, 'Overloaded', 'outage'],
  [429, '{"error":{"code":"project_spend_limit_exceeded"}}', 'quota'],
  [429, '{"error":{"code":"credit_balance_exhausted"}}', 'quota'],
  [429, '{"error":{"message":"No.","details":{"error_code":"enforced_spend_limit_reached"}}}', 'quota'],
  [400, '{"error":{"message":"Unknown tool enforced_spend_limit_reached, content_filter"}}', 'bad-request'],
  [403, '{"error":{"metadata":{"limit_source":"openrouter_key_limit"}}}', 'quota'],
  [402, '{"error":{"metadata":{"limit_source":"openrouter_in_flight_budget"}}}', 'busy'],
  [400, '{"error":{"metadata":{"raw":"Your credit balance is too low","is_byok":false}}}', 'outage'],
  [400, '{"error":{"code":"invalid_prompt","message":"Unsupported role"}}', 'bad-request'],
  [500, '{"error":"error parsing tool call: raw"}', 'bad-request'],
])('%d %s is %s', (status, body, kind) => {
  expect(classifyError(status, body)).toBe(kind);
});

test('the retry delay is read from a header or the body, and ignored if it is invalid', () => {
  expect(retryAfterMs({ 'retry-after': '1.5' })).toBe(1500);
  expect(retryAfterMs({ 'retry-after': '2', 'retry-after-ms': '20' })).toBe(20);
  expect(retryAfterMs({}, '{ "retryDelay": "7s" }')).toBe(7000);
  expect(retryAfterMs({ 'retry-after': 'soon' })).toBeUndefined();
});

test.each([
  [{ error: { code: 429, message: 'm' } }, 429],
  [{ type: 'error', error: { type: 'overloaded_error' } }, 500],
  [{ type: 'response.failed', response: { error: { code: 'context_length_exceeded' } } }, 400],
  [{ choices: [{ finish_reason: 'error', error: { code: 502, message: 'm' } }] }, 502],
  [{ type: 'response.completed', response: { error: null } }, undefined],
])('%j inside a stream has the status %s', (event, status) => {
  expect(inBandError(event)?.status).toBe(status);
});

test('a bad key is told from other refusals, whatever its status', () => {
  expect([isBadKey(401, 'No.'), isBadKey(400, 'API key not valid.'), isBadKey(400, 'Bad JSON.')]).toEqual([
    true,
    true,
    false,
  ]);
});
