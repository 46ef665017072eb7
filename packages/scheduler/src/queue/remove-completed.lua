-- Removes the jobs that are completed. After a loss of Redis, one with the same id may be waiting again.
for index, job in ipairs(ARGV) do
  if redis.call('ZREM', KEYS[1], job) == 1 then
    redis.call('DEL', KEYS[index + 1])
  end
end
