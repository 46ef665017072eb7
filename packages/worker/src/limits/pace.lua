-- Stands before the scripts that need the time, or the pace that was learned from 429s.
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000

-- The milliseconds between calls. They shrink slowly at first, to stay just under the limit that was met,
-- and are gone in three minutes, in case it has lifted. While they are only a guess, they shrink from the start.
local function learned_spacing(state)
  local values = redis.call('HMGET', state, 'spacing', 'held_at', 'shrink_per_ms')
  local since = now - (tonumber(values[2]) or 0)
  return (tonumber(values[1]) or 0) * math.exp(-(since / 90000) ^ 2 - since * (tonumber(values[3]) or 0))
end
