import { setTimeout as sleep } from 'node:timers/promises';
import { Throttle } from '@evalfarm/models/gateway';
import { NO_USAGE, RedisKeys } from '@evalfarm/shared';
import { describe, expect, test } from 'vitest';
import { privateRedis } from './support/gateway.ts';

const connect = privateRedis();

/** The throttles of two workers, which have only Redis in common. */
function twoWorkers({ provider = {}, model = {}, names = ['p/m', 'p/m'] }) {
  const keys = new RedisKeys(crypto.randomUUID());
  return names.map(
    (name) => new Throttle(connect(), keys, name, { name: 'p', ...provider }, { models: new Map([['p/m', model]]) }),
  );
}

/** The first wait that a call is asked to make, without making it. */
function firstWait(throttle, requestBytes = 1000) {
  return throttle
    .admit(requestBytes, (ms, reason) => Promise.reject({ ms, reason }))
    .then(
      (permit) => permit.release(),
      (wait) => wait,
    );
}

test("one worker's call uses up a provider's rpm for another's, whatever the model", async () => {
  const [one, other] = twoWorkers({ provider: { rpm: 0.1 }, names: ['p/m', 'p/n'] });
  expect(await firstWait(one)).toBeUndefined();
  expect((await firstWait(other)).reason).toBe('the limit of 0.1 requests a minute to p');
});

test('cancelled calls leave little more than a minute of unused send times', async () => {
  const [redis, keys] = [connect(), new RedisKeys(crypto.randomUUID())];
  const throttle = new Throttle(redis, keys, 'p/m', { name: 'p' }, { models: new Map([['p/m', { rpm: 1.5 }]]) });
  await firstWait(throttle);
  expect((await firstWait(throttle)).ms).toBeCloseTo(40_400, -4.5);
  for (let call = 0; call < 30; call++) await firstWait(throttle);
  expect((await redis.hget(keys.rateLimit('p/m'), 'requests_at')) - Date.now()).toBeLessThan(60_000 + 40_400);
});

test("a model's limit leaves another model alone", async () => {
  const [limited, other] = twoWorkers({ model: { rpm: 0.1 }, names: ['p/m', 'p/n'] });
  expect([await firstWait(limited), await firstWait(other), await firstWait(other)]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('tpm counts the tokens that a call really used', async () => {
  const [one, other] = twoWorkers({ model: { tpm: 1000 } });
  (await one.admit(1, () => {})).release(10_000);
  await one.answered();
  expect((await firstWait(other)).reason).toBe('the limit of 1000 tokens a minute to p/m');

  const [frugal, next] = twoWorkers({ model: { tpm: 1000 } });
  const permit = await frugal.admit(100_000, () => {});
  expect(await firstWait(next)).toBeDefined();
  permit.release(0);
  await frugal.answered();
  expect(await firstWait(next)).toBeUndefined();
});

test('a place among the calls at once is shared, and freed on release', async () => {
  const [one, other] = twoWorkers({ model: { concurrency: 1 } });
  const permit = await one.admit(1, () => {});
  expect((await firstWait(other)).reason).toBe('the limit of 1 calls at once to p/m');
  permit.release();
  (await other.admit(1, (ms) => sleep(ms))).release();
});

test('a 429 that follows a hold at once says little about the pace', async () => {
  const keys = new RedisKeys(crypto.randomUUID());
  const redis = connect();
  const throttle = new Throttle(redis, keys, 'p/m', { name: 'p' }, { models: new Map() });
  // A provider that counts over a minute takes 600 calls, and after that minute just one more.
  for (const [answers, retryAfterMs] of [
    [600, 60_000],
    [1, 1000],
  ]) {
    await Promise.all(Array.from({ length: answers }, () => throttle.answered()));
    await throttle.backOff(retryAfterMs);
    await redis.del(keys.backOff('p/m'));
  }
  expect(Number(await redis.hget(keys.rateLimit('p/m'), 'spacing'))).toBeLessThan(100);
});

test("one worker's 429 holds the other, and its pause lets only one probe through", async () => {
  const [held, holder] = twoWorkers({});
  await holder.backOff(600_000);
  expect((await firstWait(held)).reason).toContain('429');

  const [one, other] = twoWorkers({});
  await one.pause('outage', 'down');
  expect((await other.admit(1, (ms) => sleep(ms))).isProbe).toBe(true);
  await other.answered();
  expect(await firstWait(one)).toBeUndefined();
});

describe('a limit that replies report', () => {
  /** Makes a call whose reply reports a limit of 1000, which refills steadily over a minute. */
  async function report(throttle, given, usage = {}, sentAt = performance.now()) {
    const limit = { kind: 'input', limit: 1000, remaining: 1000, ...given };
    const permit = await throttle.admit(1, () => {});
    permit.report([{ resetMs: 60_000 * (1 - limit.remaining / limit.limit), ...limit }], sentAt);
    permit.release({ ...NO_USAGE, ...usage });
    // Redis keeps a connection's order, so the report has arrived after this.
    await throttle.answered();
  }

  test('lets calls go at once until its bucket is nearly empty, and holds only for that model', async () => {
    const [one, other, otherModel] = twoWorkers({ names: ['p/m', 'p/m', 'p/n'] });
    await report(one, { kind: 'requests', limit: 3, remaining: 3 });
    const noWait = () => Promise.reject(new Error('had to wait'));
    await Promise.all([one.admit(1, noWait), other.admit(1, noWait)]);
    expect((await firstWait(other)).reason).toBe('the limit of 3 requests that p/m reports');
    expect(await firstWait(otherModel)).toBeUndefined();
  });

  test('makes a large call wait for longer than a small one, and gets back what an unsent call took', async () => {
    const [one, other] = twoWorkers({});
    await report(one, { remaining: 200 });
    expect((await firstWait(other, 2500)).ms).toBeGreaterThan(20_000);
    expect(await firstWait(other, 10)).toBeUndefined();
  });

  test('lets a call that is larger than the limit go when the bucket is full', async () => {
    const [one, other] = twoWorkers({});
    await report(one, {});
    expect(await firstWait(other, 1_000_000)).toBeUndefined();
  });

  test('is not believed to be empty once its reset time has passed', async () => {
    const [one, other] = twoWorkers({});
    await report(one, { remaining: 0 }, {}, performance.now() - 61_000);
    expect(await firstWait(other)).toBeUndefined();
  });

  test('refills faster than by the minute if its reset time says so', async () => {
    const [one, other] = twoWorkers({});
    await report(one, { remaining: 1, resetMs: 5000 }, {}, performance.now() - 5000);
    expect(await firstWait(other, 2500)).toBeUndefined();
  });

  test('applies beside a configured one', async () => {
    const [one, other] = twoWorkers({ model: { tpm: 1000 } });
    await report(one, { limit: 1e9, remaining: 1e9 }, { inputTokens: 10_000, cacheReadTokens: 10_000 });
    expect((await firstWait(other)).reason).toBe('the limit of 1000 tokens a minute to p/m');
  });
});
