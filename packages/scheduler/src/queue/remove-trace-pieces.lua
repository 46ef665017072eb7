-- Removes the first pieces of live traces, which have been stored, and gives their bytes back to the budget.
local pieces, used = KEYS[1], KEYS[2]
local count, bytes = ARGV[1], ARGV[2]

redis.call('LTRIM', pieces, count, -1)
if redis.call('EXISTS', pieces) == 0 then
  redis.call('DEL', used)
else
  redis.call('DECRBY', used, bytes)
end
