-- Prepended to the other scripts here. It defines `now`, in milliseconds, and the spacing learned from 429s.
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000

-- The milliseconds to add between calls at the time `at`. back-off.lua sets both parts. `extra_spacing` fades within a
-- few times `extra_ms`. The rest stays almost whole for half of `keep_ms`, and is then dropped ever faster, in case the
-- limit has been raised.
local function learned_spacing(state, at)
  local values = redis.call('HMGET', state, 'resumes_at', 'spacing', 'keep_ms', 'extra_spacing', 'extra_ms')
  if not values[1] then
    return 0
  end
  local since_ms = math.max(0, at - values[1])
  -- With the sixth power, 98% is left at half of `keep_ms`, 37% at all of it, and nothing at one and a half times it.
  local spacing = (values[2] + values[4] * math.exp(-since_ms / values[5])) * math.exp(-(since_ms / values[3]) ^ 6)
  -- The curve never reaches zero, which is what tells reserve.lua that nothing is left.
  return spacing < 0.01 and 0 or spacing
end
