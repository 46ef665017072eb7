-- Takes the first of the given jobs that still waits, and locks it as BullMQ would. BullMQ itself hands out only the head
-- of a queue. Returns the job's position among the given ones, from 1, or 0 if all are gone.
local token, lockMs, now = ARGV[1], ARGV[2], ARGV[3]
for index = 4, #ARGV, 2 do
  local queue, id = ARGV[index], ARGV[index + 1]
  if redis.call('ZSCORE', queue .. 'prioritized', id) then
    -- This write comes first, so that a full Redis refuses the script before it has changed anything.
    redis.call('SET', queue .. id .. ':lock', token, 'PX', lockMs)
    redis.call('ZREM', queue .. 'prioritized', id)
    redis.call('LPUSH', queue .. 'active', id)
    redis.call('HSET', queue .. id, 'processedOn', now)
    return (index - 2) / 2
  end
end
return 0
