-- Keeps a call's place. A dead worker's places run out.
local time = redis.call('TIME')
return redis.call('ZADD', KEYS[1], 'XX', time[1] * 1000 + ARGV[2], ARGV[1])
