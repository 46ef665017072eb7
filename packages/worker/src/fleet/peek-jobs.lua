-- Returns the id and the name of each of the first jobs of a queue, in order.
local prioritized, jobPrefix, count = KEYS[1], ARGV[1], tonumber(ARGV[2])
local jobs = {}
for index, id in ipairs(redis.call('ZRANGE', prioritized, 0, count - 1)) do
  jobs[index] = { id, redis.call('HGET', jobPrefix .. id, 'name') }
end
return jobs
