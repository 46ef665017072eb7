-- The model answered: any pause is over, and a learned pace eases, in case the limit has lifted.
local state, pauses = KEYS[1], KEYS[2]
redis.call('HINCRBY', state, 'answers', 1)
local spacing = tonumber(redis.call('HGET', state, 'spacing')) or 0
redis.call('HSET', state, 'has_answered', 1, 'spacing', spacing > 1 and spacing * 0.99 or 0)
return redis.call('HDEL', pauses, ARGV[1])
