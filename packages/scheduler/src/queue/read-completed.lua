-- The oldest completed jobs of the queues, which are given by the prefixes of their keys. Returns whether more are left,
-- and for each job its queue's position from 0, its id and its result. The queues share the batch by how many each has.
local batch, counts, total, jobs = tonumber(ARGV[1]), {}, 0, {}
for index = 2, #ARGV do
  counts[index] = redis.call('ZCARD', ARGV[index] .. 'completed')
  total = total + counts[index]
end
for index = 2, #ARGV do
  if counts[index] > 0 then
    local queue, share = ARGV[index], math.ceil(batch * counts[index] / total)
    for _, id in ipairs(redis.call('ZRANGE', queue .. 'completed', 0, share - 1)) do
      jobs[#jobs + 1] = { index - 2, id, redis.call('HGET', queue .. id, 'returnvalue') }
    end
  end
end
return { #jobs < total and 1 or 0, jobs }
