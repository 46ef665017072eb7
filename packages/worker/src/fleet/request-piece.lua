-- Returns a piece of a blob if it is there. Otherwise asks the scheduler for it, and returns why there is none.
-- A worker repeats this until it has the piece, so a request that was lost or a piece that was evicted only delays it.
local state, requests, pieces = KEYS[1], KEYS[2], KEYS[3]
local name = ARGV[1]

local piece = redis.call('HGET', pieces, name)
if piece then return { 'served', piece } end
local open, window = unpack(redis.call('HMGET', state, 'open', 'window'))
if not open then return { 'closed' } end
if (tonumber(window) or 0) == 0 then return { 'not streamed' } end
local now = redis.call('TIME')
-- A full Redis refuses this. The next call tries again.
redis.pcall('ZADD', requests, 'NX', now[1] * 1000 + math.floor(now[2] / 1000), name)
return { 'requested' }
