import { expect, test } from 'vitest';
import { classify, retryAfterMs } from './refusals.ts';

test.each([
  [429, 'Rate limit reached', 'busy'],
  [429, '{"error":{"code":"insufficient_quota"}}', 'quota'],
  [400, 'Your credit balance is too low', 'quota'],
  [429, '"quotaId": "GenerateRequestsPerDayPerProjectPerModel"', 'quota'],
  [429, 'Request too large for this model on tokens per min', 'unservable'],
  [400, 'API key not valid. Please pass a valid API key.', 'rejected'],
  [401, '', 'rejected'],
  [404, 'model: nope', 'rejected'],
  [400, '{"error":{"code":"context_length_exceeded"}}', 'too-long'],
  [413, '', 'too-long'],
  [400, 'messages: roles must alternate', 'bad-request'],
  [529, 'Overloaded', 'outage'],
])('%d %s is %s', (status, body, kind) => {
  expect(classify(status, body)).toBe(kind);
});

test('a wait is read in seconds, in milliseconds, or not at all', () => {
  expect(retryAfterMs({ 'retry-after': '1.5' })).toBe(1500);
  expect(retryAfterMs({ 'retry-after': '2', 'retry-after-ms': '20' })).toBe(20);
  expect(retryAfterMs({}, '{ "retryDelay": "7s" }')).toBe(7000);
  expect(retryAfterMs({ 'retry-after': 'soon' })).toBeUndefined();
});
