import type { Provider, RedisKeys } from '@evalfarm/shared';
import type { Redis } from 'ioredis';

// Hands out evenly spaced moments, by Redis's clock, and returns how long to wait for this one.
const TAKE_MOMENT = `
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000
local moment = math.max(now, tonumber(redis.call('GET', KEYS[1]) or 0))
redis.call('SET', KEYS[1], moment + ARGV[1], 'PX', math.ceil(moment + ARGV[1] - now))
return math.ceil(moment - now)`;

/** How many milliseconds the next call must wait to keep the whole farm within the provider's `rpm`. */
export async function paceCall(redis: Redis, keys: RedisKeys, { name, rpm }: Provider): Promise<number> {
  return rpm ? Number(await redis.eval(TAKE_MOMENT, 1, keys.pace(name), 60_000 / rpm)) : 0;
}
