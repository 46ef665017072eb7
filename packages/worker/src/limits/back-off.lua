-- After a 429: holds every worker's calls, and slows their pace.
-- Returns how many holds there have been in a row with no answer between them.
local state, hold = KEYS[1], KEYS[2]
local retry_after_ms = tonumber(ARGV[1])
local held_ms = redis.call('PTTL', hold)
local values = redis.call('HMGET', state, 'streak', 'answers', 'cycle_at', 'measured')
local streak, answers = tonumber(values[1]) or 0, tonumber(values[2]) or 0
local cycle_at, measured = tonumber(values[3]) or 0, tonumber(values[4]) or 0

-- Calls that were under way when the hold began tell nothing new.
if held_ms <= 0 then
  streak = answers > 0 and 1 or streak + 1
  if answers > 0 then
    local spacing, shrink_per_ms = learned_spacing(state), 0
    if spacing > measured / 4 then
      -- The cap keeps 429s that have nothing to do with our pace from slowing it without end.
      spacing = math.min(1.07 * spacing, 2 * measured)
    elseif now - cycle_at < 120000 then
      -- What got through from one hold to the next. The provider may allow much more, as nothing was sent during the hold.
      measured = math.min(10000, (now - cycle_at) / answers)
      spacing = 0.9 * measured
      shrink_per_ms = 0.05 / math.max(1000, now - cycle_at)
    end
    redis.call('HSET', state, 'spacing', spacing, 'shrink_per_ms', shrink_per_ms, 'measured', measured)
    redis.call('HSET', state, 'held_at', now, 'cycle_at', now)
  end
  redis.call('HSET', state, 'streak', streak, 'answers', 0)
end

local wait_ms = retry_after_ms or math.min(30000, 250 * 2 ^ (streak - 1))
if retry_after_ms or held_ms <= 0 then
  redis.call('SET', hold, 1, 'PX', math.ceil(math.max(wait_ms, held_ms, 20)))
end
return streak
