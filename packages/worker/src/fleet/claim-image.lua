-- Claims an image for a worker, unless a live worker has. Returns the worker that has the claim.
local claims, image, worker, alivePrefix, keepMs = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local holder = redis.call('HGET', claims, image)
if holder and redis.call('EXISTS', alivePrefix .. holder) == 1 then
  return holder
end
redis.call('HSET', claims, image, worker)
redis.call('PEXPIRE', claims, keepMs)
return worker
