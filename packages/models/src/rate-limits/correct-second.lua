-- Corrects a call that enter-second.lua entered: by how late it was, and to what it really used of each rate.
local id, late_ms = ARGV[1], tonumber(ARGV[2])
for i, key in ipairs(KEYS) do
  local stored = redis.call('HGET', key, id)
  if stored then
    redis.call('HSET', key, id, cjson.encode({ at = cjson.decode(stored).at + late_ms, ms = tonumber(ARGV[i + 2]) }))
  end
end
