-- Takes a lease under `concurrency`, and the next send time that the rate limits of one provider or model allow.
-- Returns whether it was granted, how many milliseconds to wait, and which limit causes the wait. With a grant come the
-- spacing that follows the call, and the count of back-offs so far.
local state, leases = KEYS[1], KEYS[2]
local id, lease_ms, concurrency = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local request_ms, tokens_ms, provider_ms = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])

-- `requests_at` and `tokens_at` are the earliest times at which each rate allows the next call.
local values = redis.call('HMGET', state, 'requests_at', 'tokens_at', 'back_offs')
local requests_at, tokens_at = tonumber(values[1]) or 0, tonumber(values[2]) or 0

-- Token counts are estimates until their calls end, so the token limit grants none over 100 ms in advance.
-- The call asks again 50 ms before its time, and at least twice a second, since a refund may bring that time forward.
if tokens_ms > 0 and tokens_at > math.max(now, requests_at) + 100 then
  return { 0, math.min(500, math.floor(tokens_at - now - 50)), 'tpm' }
end

-- A call that is cancelled cannot give its send time back, so none is granted over a minute in advance.
if requests_at > now + 60000 then
  return { 0, 500, learned_spacing(state, requests_at) > 0 and 'learned' or 'rpm' }
end

if concurrency > 0 then
  redis.call('ZREMRANGEBYSCORE', leases, '-inf', now)
  if redis.call('ZCARD', leases) >= concurrency then
    -- Nothing announces a free lease, so the call asks again after a time that is short beside a model's reply.
    return { 0, 20, 'concurrency' }
  end
  redis.call('ZADD', leases, now + lease_ms, id)
end

local send_at = math.max(now, requests_at, tokens_at)
-- The 429s came although the known limits were kept, so what was learned from them adds to the tightest of those.
local learned_ms, known_ms = learned_spacing(state, send_at), math.max(request_ms, tokens_ms, provider_ms)
local spacing = learned_ms > 0 and known_ms + learned_ms or request_ms
-- The tokens are charged from up to a second before the send time, so that tokens refunded by earlier calls get used.
local next_tokens_at = math.max(now, tokens_at, send_at - 1000) + tokens_ms
redis.call('HSET', state, 'requests_at', send_at + spacing, 'tokens_at', next_tokens_at, 'last_spacing', spacing)
local cause = tokens_at > requests_at and 'tpm' or learned_ms > 0 and 'learned' or 'rpm'
return { 1, math.floor(send_at - now), cause, tostring(spacing), values[3] or '' }
