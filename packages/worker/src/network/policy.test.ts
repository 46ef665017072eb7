import { expect, test } from 'vitest';
import { Forbidden, permittedAddresses } from './policy.ts';

// These are decided from the text alone: nothing is looked up, and nothing is connected to.
test.each([
  '127.0.0.2',
  '10.1.2.3',
  '172.16.0.1',
  '192.168.0.1',
  '169.254.0.1',
  '100.64.0.1',
  '0.0.0.0',
  '[::1]',
  '[fe80::1]',
  '[fd00::1]',
  '[::ffff:10.0.0.1]',
  '[64:ff9b::a00:1]',
  '2130706433',
])('the public network does not include %s', async (host) => {
  await expect(permittedAddresses(['*'], host, 80)).rejects.toThrow(Forbidden);
});

test.each([
  [['10.0.0.0/8'], '10.1.2.3', 80, true],
  [['10.0.0.0/8'], '11.1.2.3', 80, false],
  [['*'], '11.1.2.3', 80, true],
  [['127.0.0.1:81'], '127.0.0.1', 81, true],
  [['127.0.0.1:81'], '127.0.0.1', 82, false],
  [['[::1]:81'], '[::1]', 81, true],
  [['*.example.com'], 'badexample.com', 80, false],
  [['example.com'], 'example.com.invalid', 80, false],
])('%j, asked for %s:%d, allows it: %s', async (allowed, host, port, isAllowed) => {
  expect(await permittedAddresses(allowed, host, port).catch((error) => error)).toEqual(
    isAllowed ? [host.replace(/[[\]]/g, '')] : expect.any(Forbidden),
  );
});
