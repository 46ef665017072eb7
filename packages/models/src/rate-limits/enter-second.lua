-- Finds the earliest time at which the calls of the second before leave room for one more, and enters a call then.
-- Each key is a rate's hash of calls. A call has the time at which it reached the provider, and the milliseconds of
-- that rate which it used. Returns whether the call was entered, and how many milliseconds to wait.
local id, max_ahead_ms = ARGV[1], tonumber(ARGV[2])
-- It is a little longer than a second, but by less than the margin between send times, so that delayed calls catch up.
local SECOND_MS = 1005

local send_at = now
for _, key in ipairs(KEYS) do
  local stored, calls = redis.call('HGETALL', key), {}
  for i = 1, #stored, 2 do
    local call = cjson.decode(stored[i + 1])
    if call.at > now - SECOND_MS then
      table.insert(calls, call)
    else
      redis.call('HDEL', key, stored[i])
    end
  end
  table.sort(calls, function(a, b) return a.at > b.at end)
  local used_ms = 0
  for _, call in ipairs(calls) do
    used_ms = used_ms + call.ms
    if used_ms >= 1000 then
      send_at = math.max(send_at, call.at + SECOND_MS)
      break
    end
  end
end

if send_at > now + max_ahead_ms then
  return { 0, max_ahead_ms }
end
for i, key in ipairs(KEYS) do
  redis.call('HSET', key, id, cjson.encode({ at = send_at, ms = tonumber(ARGV[i + 2]) }))
  -- No call counts for that long, so this only removes the hash of a model that is no longer called.
  redis.call('PEXPIRE', key, 5000)
end
return { 1, math.ceil(send_at - now) }
