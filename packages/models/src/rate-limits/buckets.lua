-- Prepended to the scripts for learned limits. It loads a model's buckets, by kind, and refills them up to now.
-- A bucket has a `limit`, a `level` as of the time `at`, and `held_until`. Its `refill` is one of:
--   steady: it gains `rate` each millisecond.
--   window: what a call takes comes back `window_ms` later. `takes` has those amounts, one for each second.
--   second: it is too small to spend in bursts, so its level is ignored and its calls are spaced evenly.

-- The window is taken to be 1% longer, since a call arrives after it has taken its share.
local function back_at(bucket, take)
  return take.at + 1.01 * bucket.window_ms
end

-- What was taken from a window and had not come back at the time `at`, among the takes up to the time `last_at`.
local function taken_from(bucket, at, last_at)
  local amount = 0
  for _, take in pairs(bucket.takes) do
    if back_at(bucket, take) > at and take.at <= last_at then
      amount = amount + take.amount
    end
  end
  return amount
end

-- Takes an amount for a call at the time `at`. A negative amount gives it back.
local function charge(bucket, amount, at)
  bucket.level = bucket.level - amount
  if bucket.refill == 'window' then
    local second = tostring(math.floor(at / 1000))
    local take = bucket.takes[second] or { at = at, amount = 0 }
    bucket.takes[second] = { at = math.max(at, take.at), amount = take.amount + amount }
  end
end

-- The milliseconds until the bucket has refilled to `level`.
local function ms_until(bucket, level)
  if bucket.refill == 'second' or bucket.level >= level then
    return 0
  elseif bucket.refill ~= 'window' then
    return (level - bucket.level) / bucket.rate
  end
  local takes = {}
  for _, take in pairs(bucket.takes) do
    if back_at(bucket, take) > now then
      table.insert(takes, take)
    end
  end
  table.sort(takes, function(a, b) return a.at < b.at end)
  local reached, ms = bucket.level, 0
  for _, take in ipairs(takes) do
    if reached < level then
      reached, ms = reached + take.amount, back_at(bucket, take) - now
    end
  end
  return ms
end

local buckets = {}
local stored = redis.call('HGETALL', KEYS[1])
for i = 1, #stored, 2 do
  local bucket = cjson.decode(stored[i + 1])
  if bucket.refill == 'window' then
    -- Takes are kept for one more window, to compare with the reports of slow replies.
    for second, take in pairs(bucket.takes) do
      if back_at(bucket, take) < now - bucket.window_ms then
        bucket.takes[second] = nil
      end
    end
    bucket.level = math.min(bucket.limit, bucket.limit - taken_from(bucket, now, math.huge))
  else
    bucket.level = math.min(bucket.limit, bucket.level + math.max(0, now - bucket.at) * bucket.rate)
  end
  bucket.at = now
  buckets[stored[i]] = bucket
end

local function save_buckets()
  for kind, bucket in pairs(buckets) do
    redis.call('HSET', KEYS[1], kind, cjson.encode(bucket))
  end
end
