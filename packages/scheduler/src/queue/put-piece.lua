-- Answers a request for a piece of a blob, unless the request is gone because its run was closed.
local requests, pieces = KEYS[1], KEYS[2]
local name, piece = ARGV[1], ARGV[2]

if redis.call('ZSCORE', requests, name) then
  -- The write comes first, so that a full Redis refuses it.
  redis.call('HSET', pieces, name, piece)
  redis.call('ZREM', requests, name)
end
