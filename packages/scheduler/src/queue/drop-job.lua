-- Takes a job away from the worker that has it: only if its lock has run out, unless forced. Returns whether it did.
local active, job, lock = KEYS[1], KEYS[2], KEYS[3]
if ARGV[2] ~= 'forced' and redis.call('EXISTS', lock) == 1 then
  return 0
end
if redis.call('LREM', active, 1, ARGV[1]) == 0 then
  return 0
end
redis.call('DEL', job, lock)
return 1
