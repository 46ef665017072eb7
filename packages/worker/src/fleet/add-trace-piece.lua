-- Adds a piece of a live trace, if it fits in the budget that the scheduler has set. Returns 1 if it did.
local farm, pieces, used = KEYS[1], KEYS[2], KEYS[3]
local piece = ARGV[1]
local budget = tonumber(redis.call('HGET', farm, 'trace-budget')) or 0

if (tonumber(redis.call('GET', used)) or 0) + #piece > budget then
  return 0
end
redis.call('RPUSH', pieces, piece)
redis.call('INCRBY', used, #piece)
return 1
