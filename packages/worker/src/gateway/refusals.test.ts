import { expect, test } from 'vitest';
import { classify, retryAfterMs } from './refusals.ts';

test.each([
  [429, 'Rate limit reached', 'busy'],
  [429, '{"error":{"code":"insufficient_quota"}}', 'denied'],
  [400, 'Your credit balance is too low', 'denied'],
  [400, 'API key not valid. Please pass a valid API key.', 'denied'],
  [401, '', 'denied'],
  [404, 'model: nope', 'denied'],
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
  expect(retryAfterMs({ 'retry-after': 'soon' })).toBeUndefined();
});
