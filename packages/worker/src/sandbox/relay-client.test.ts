import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { RelayClient } from './relay-client.ts';

test('a client that is closed as soon as it is made does not crash the worker', async () => {
  const crashes = [];
  const onCrash = (error) => crashes.push(error.code);
  process.on('uncaughtException', onCrash);
  onTestFinished(() => process.off('uncaughtException', onCrash));
  new RelayClient(new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() })).close();
  await setImmediate();
  expect(crashes).toEqual([]);
});
