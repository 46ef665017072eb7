// When the throttle lets calls go. Redis is real, but the clock moves only when a test moves it.
import { EventEmitter, once } from 'node:events';
import { Throttle } from '@evalfarm/models/gateway';
import { NO_USAGE, RedisKeys } from '@evalfarm/shared';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { privateRedis } from './support/gateway.ts';

const connect = privateRedis();

/** One worker's throttle, whose scripts read the test's clock. */
function start({ provider = {}, model = {} } = {}) {
  const clock = { ms: 0 };
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => clock.ms);
  onTestFinished(() => spy.mockRestore());
  const [redis, keys] = [connect(), new RedisKeys(crypto.randomUUID())];
  const evaluate = redis.eval.bind(redis);
  redis.eval = (script, ...args) =>
    evaluate(script.replace("redis.call('TIME')", `{ 1800000000, ${1000 * clock.ms} }`), ...args);
  const throttle = new Throttle(redis, keys, 'p/m', { name: 'p', ...provider }, { models: new Map([['p/m', model]]) });
  const pass = async (ms) => {
    clock.ms += ms;
  };

  /** A 429, and the end of the back-off that follows it. */
  async function refuse(retryAfterMs = 1000) {
    await throttle.backOff(retryAfterMs);
    await redis.del(keys.backOff('p/m'));
    clock.ms += retryAfterMs;
  }

  /** Makes `count` calls, each as soon as it may, and gives the times of those that `limit` let through. */
  async function calls(count, { limit = () => ({}), replyMs = 0, tokens = 100 } = {}) {
    const times = [];
    while (times.length < count) {
      const permit = await throttle.admit(300, pass);
      const sentAt = clock.ms;
      const { waitMs, report } = limit(sentAt);
      clock.ms += replyMs;
      permit.report(report ? [report] : [], sentAt);
      if (waitMs) {
        permit.release();
        await refuse(1000 * Math.ceil(waitMs / 1000));
      } else {
        permit.replied();
        permit.release({ ...NO_USAGE, inputTokens: tokens });
        await throttle.answered();
        times.push(sentAt);
      }
    }
    return times;
  }

  async function spacingMs() {
    const [, first, second] = await calls(3);
    return second - first;
  }

  return { throttle, pass, refuse, calls, spacingMs };
}

/** Each says how long a call at `now` has to wait, what is in use, and when all is free again. */
const COUNTING = {
  'sliding window': (size, windowMs) => {
    let times = [];
    return (now) => {
      times = times.filter((at) => at > now - windowMs);
      const waitMs = times.length >= size ? times[0] + windowMs - now : 0;
      if (!waitMs) times.push(now);
      return { waitMs, used: times.length, resetMs: times.at(-1) + windowMs - now };
    };
  },
  'fixed window': (size, windowMs) => {
    let [endsAt, used] = [0, 0];
    return (now) => {
      if (now >= endsAt) [endsAt, used] = [now - (now % windowMs) + windowMs, 0];
      const waitMs = used >= size ? endsAt - now : 0;
      if (!waitMs) used++;
      return { waitMs, used, resetMs: endsAt - now };
    };
  },
  'token bucket': (size, windowMs) => {
    const callMs = windowMs / size;
    let fullAt = 0;
    return (now) => {
      const waitMs = Math.max(0, fullAt + callMs - windowMs - now);
      if (!waitMs) fullAt = Math.max(now, fullAt) + callMs;
      return { waitMs, used: Math.ceil((fullAt - now) / callMs), resetMs: fullAt - now };
    };
  },
};

/** A provider's limit on requests, which counts its `refusals`. */
function limitOf(counting, size, windowMs, isReported = false) {
  const count = COUNTING[counting](size, windowMs);
  const limit = (now) => {
    const { waitMs, used, resetMs } = count(now);
    if (waitMs) limit.refusals++;
    return { waitMs, report: isReported && { kind: 'requests', limit: size, remaining: size - used, resetMs } };
  };
  limit.refusals = 0;
  return limit;
}

const gapsOf = (times) => times.slice(1).map((at, index) => at - times[index]);
const about = (ms) => expect.toSatisfy((value) => Math.abs(value - ms) <= 2);

describe.each([
  ["a model's rpm", { model: { rpm: 300 } }],
  ["a provider's rpm", { provider: { rpm: 300 } }],
  ['tpm', { model: { tpm: 30_000 } }],
])('under %s', (_title, limits) => {
  test('calls are spaced 1% wider than the limit asks', async () => {
    const times = await start(limits).calls(12);
    expect(gapsOf(times).slice(2)).toEqual(Array(9).fill(about(202)));
  });

  test('a late call delays the one that comes a second after it, and no other', async () => {
    const { calls } = start(limits);
    await calls(5);
    const [late] = await calls(1, { replyMs: 60 });
    const times = await calls(6);
    expect(times.map((at) => at - late)).toEqual([202, 404, 606, 808, 1065, 1212].map(about));
  });

  test('a rare 429 widens the spacing a little', async () => {
    const { calls, refuse, spacingMs } = start(limits);
    await calls(40);
    await refuse();
    expect(await spacingMs()).toSatisfy((ms) => ms > 206 && ms < 220);
  });
});

test('calls that a stalled worker sends all at once hold the next one back for a second', async () => {
  const { throttle, pass, calls } = start({ model: { rpm: 120 } });
  await calls(1);
  // The worker stalls, and wakes when two turns have passed.
  const reasons = [];
  const worker = new EventEmitter();
  const waking = once(worker, 'awake');
  const late = [1, 2].map(() => throttle.admit(300, (_ms, reason) => reasons.push(reason) && waking));
  await vi.waitUntil(() => reasons.length === 2, { timeout: 60_000 });
  await pass(1600);
  worker.emit('awake');
  await Promise.all(late);
  expect(await calls(1)).toEqual([expect.toSatisfy((at) => at >= 2600 && at < 2700)]);
});

describe.each(Object.keys(COUNTING))('a %s', (counting) => {
  test('by the second that replies report is kept with evenly spaced calls', async () => {
    const limit = limitOf(counting, 5, 1000, true);
    const times = await start().calls(20, { limit });
    expect([limit.refusals, gapsOf(times).slice(1)]).toEqual([0, Array(18).fill(about(202))]);
  });

  test('by the minute that replies report is used at once, and then in full', async () => {
    const limit = limitOf(counting, 12, 60_000, true);
    const times = await start().calls(36, { limit, replyMs: 100 });
    expect([limit.refusals, times[9]]).toEqual([0, 900]);
    // Two refills take 120 s, and the tenth that is left of a bucket is two more calls of 5 s.
    expect(times.at(-1)).toBeLessThan(131_000);
  });

  test('by the second is learned from a few 429s', async () => {
    const limit = limitOf(counting, 5, 1000);
    const times = await start().calls(150, { limit });
    expect(limit.refusals).toBeLessThan(12);
    expect((times.at(-1) - times.at(-51)) / 50).toBeLessThan(230);
  });
});

test('what others use of a reported window is left to them', async () => {
  const limit = limitOf('sliding window', 12, 60_000, true);
  for (let others = 0; others < 8; others++) limit(0);
  const times = await start().calls(5, { limit, replyMs: 100 });
  expect([limit.refusals, times]).toEqual([0, [0, 100, 200, 300, expect.toSatisfy((at) => at >= 60_000)]]);
});

test('a reported limit by the second is followed when it changes', async () => {
  const { calls } = start();
  for (const size of [5, 2, 10]) {
    const times = await calls(8, { limit: limitOf('token bucket', size, 1000, true) });
    expect(gapsOf(times).at(-1)).toEqual(about(1010 / size));
  }
});

test("a minute's limit that is nearly unused is not taken for a second's", async () => {
  const times = await start().calls(20, { limit: limitOf('token bucket', 600, 60_000, true) });
  expect(times.at(-1)).toBe(0);
});

describe('a learned spacing', () => {
  test.each([
    ['is soon dropped if the 429s came in quick succession', 0, false],
    ['is kept if the last one held for long', 20_000, true],
  ])('%s', async (_title, clearMs, isKept) => {
    const { calls, refuse, pass, spacingMs } = start();
    await calls(10);
    await refuse();
    await calls(1);
    await pass(clearMs);
    await refuse();
    await pass(60_000);
    expect((await spacingMs()) > 5).toBe(isKept);
    await pass(180_000);
    expect(await spacingMs()).toBe(0);
  });

  test('is not left behind by 429s that went on for ten minutes', async () => {
    const { calls, refuse, spacingMs } = start();
    await calls(10);
    for (let times = 0; times < 20; times++) await refuse(30_000);
    expect(await spacingMs()).toBe(0);
  });

  test('takes back the send times that were granted before it', async () => {
    const { throttle, calls, refuse, pass } = start({ model: { rpm: 6 } });
    await calls(1);
    const reasons = [];
    await throttle.admit(300, (ms, reason) => (reasons.push(reason) === 1 ? refuse() : pass(ms)));
    expect(reasons).toEqual(['the limit of 6 requests a minute to p/m', 'the pace that was learned from HTTP 429']);
  });
});
