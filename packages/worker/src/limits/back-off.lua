-- After a 429: holds every worker's calls, and learns a pace from how many got through since the last hold.
-- Returns how many holds there have been in a row with no answer between them.
local state, hold = KEYS[1], KEYS[2]
local retry_after_ms = tonumber(ARGV[1])
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000
local held_ms = redis.call('PTTL', hold)
local values = redis.call('HMGET', state, 'streak', 'answers', 'held_at')
local streak, answers, held_at = tonumber(values[1]) or 0, tonumber(values[2]) or 0, tonumber(values[3]) or 0

-- Calls that were under way when the hold began tell nothing new.
if held_ms <= 0 then
  streak = answers > 0 and 1 or streak + 1
  if answers > 0 and now - held_at < 120000 then
    -- A little faster than what got through, since that includes the time spent holding.
    redis.call('HSET', state, 'spacing', math.min(10000, 0.7 * (now - held_at) / answers))
  end
  redis.call('HSET', state, 'streak', streak, 'answers', 0, 'held_at', now)
end

local wait_ms = retry_after_ms or math.min(30000, 250 * 2 ^ (streak - 1))
if retry_after_ms or held_ms <= 0 then
  redis.call('SET', hold, 1, 'PX', math.ceil(math.max(wait_ms, held_ms, 20)))
end
return streak
