-- Marks a run as open, so that workers take its jobs.
-- The run's spend in Redis is never lowered, since it may include calls that the store does not have yet.
local state, runs = KEYS[1], KEYS[2]
local run, blob_bytes, budget, stored_usd, patience_ms = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local window_bytes = ARGV[6]

redis.call('HSET', runs, run, blob_bytes)
redis.call('HSET', state, 'open', 1, 'budget', budget, 'patience', patience_ms, 'window', window_bytes)
redis.call('PERSIST', state)
if tonumber(stored_usd) > (tonumber(redis.call('HGET', state, 'spent')) or 0) then
  redis.call('HSET', state, 'spent', stored_usd)
end
