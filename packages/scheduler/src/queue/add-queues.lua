-- Puts queues on the farm's list, and wakes the waiting workers if one is new.
local queues, new_queues = KEYS[1], KEYS[2]
local added = 0
for _, name in ipairs(ARGV) do
  added = added + redis.call('SADD', queues, name)
end
if added > 0 then
  redis.call('XADD', new_queues, 'MAXLEN', 1, '*', 'count', added)
end
