-- Corrects the buckets by what a call really used, and by what the headers of its response said. The call took its
-- share at `taken_at`, and was sent at `sent_at`.
local charges, reports = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
local taken_at, sent_at = now - ARGV[3], now - ARGV[4]
local MINUTE_MS = 60000

-- No header says how a limit refills, but the reset times show it. `window_ms` is the longest so far.
local function refill_of(bucket, used, reset_ms)
  -- A minute's limit that is hardly used resets within a second too, but it cannot refill two seconds' worth by then.
  if bucket.window_ms <= 1000 and (bucket.refill == 'second' or used > bucket.limit / 30) then
    return 'second'
  end
  -- A steady refill would be done much sooner. The eight seconds here, and the two below, allow for rounded headers.
  local is_slow = reset_ms > MINUTE_MS * used / bucket.limit + 8000
  if bucket.window_ms <= MINUTE_MS + 2000 and (bucket.refill == 'window' or is_slow) then
    return 'window'
  end
  return 'steady'
end

for kind, bucket in pairs(buckets) do
  if charges[kind] then
    charge(bucket, charges[kind], taken_at)
  end
  -- The debt is at most one bucket, so that a huge call holds up the others for a minute or so, and no longer.
  bucket.level = math.max(-bucket.limit, math.min(bucket.limit, bucket.level))
end

for _, report in ipairs(reports) do
  local bucket = buckets[report.kind] or { level = report.limit, limit = report.limit, at = now, held_until = 0 }
  local used, earlier_refill = report.limit - report.remaining, bucket.refill
  -- The report knows of other users of the key, but not of our later calls. So it can only lower the level, unless the
  -- limit itself was raised.
  local level = math.min(report.limit, bucket.level + math.max(0, report.limit - bucket.limit))
  bucket.limit = report.limit
  bucket.window_ms = math.max(bucket.window_ms or 0, report.resetMs)
  bucket.refill = refill_of(bucket, used, report.resetMs)
  -- A limit is taken to be a minute's, unless its reset time shows a faster refill. That time counts as at least a
  -- second, since it may have been rounded down to zero.
  bucket.rate = math.max(report.limit / MINUTE_MS, used / math.max(1000, report.resetMs))
  bucket.level = math.min(level, report.remaining + (now - sent_at) * bucket.rate)

  -- Some providers refill all at once. With a steady refill, waiting for that loses nothing: the bucket fills meanwhile.
  local waits_for_reset = report.remaining == 0
  if bucket.refill ~= 'window' then
    bucket.takes = nil
  else
    bucket.takes = bucket.takes or {}
    if earlier_refill ~= 'window' then
      charge(bucket, report.limit - level, sent_at)
    end
    -- Whatever we did not take, others did. Takes are kept by the second, so ours reach up to a second past the call.
    charge(bucket, math.max(0, used - taken_from(bucket, sent_at, sent_at + 1000)), sent_at)
    -- A sliding window resets a whole window after its last call, but has room long before. A reset that comes
    -- clearly sooner than that is a fixed window's.
    waits_for_reset = waits_for_reset and report.resetMs < 0.9 * bucket.window_ms
  end
  if bucket.refill == 'second' and earlier_refill ~= 'second' then
    -- The calls so far were not spaced, so the next one waits as if they had been.
    bucket.held_until = sent_at + 1000 * used / report.limit
  elseif bucket.refill ~= 'second' and waits_for_reset then
    bucket.held_until = math.max(bucket.held_until, sent_at + math.min(MINUTE_MS, report.resetMs))
  end
  buckets[report.kind] = bucket
end

save_buckets()
-- Limits that are no longer reported are forgotten. Every bucket has refilled long before that.
if #reports > 0 then
  redis.call('PEXPIRE', KEYS[1], 10 * MINUTE_MS)
end
