-- Extends a call's lease, by which it counts towards `concurrency`. The leases of a dead worker expire.
return redis.call('ZADD', KEYS[1], 'XX', now + ARGV[2], ARGV[1])
