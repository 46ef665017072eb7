-- Takes a call's estimated share from each bucket. Returns whether it was granted, how many milliseconds to wait, the
-- kind and size of the limit that causes the wait, the kinds that were taken from, and the limits by the second.
local amounts = cjson.decode(ARGV[1])

local function longest_wait(wanted)
  local wait_ms, cause, limit = 0, '', 0
  for kind, bucket in pairs(buckets) do
    -- Part of each bucket is left alone, because the amounts are estimates. A steady refill loses that tenth only once.
    -- A window loses the part every time, so there it is a hundredth.
    local reserve = bucket.refill == 'window' and math.floor(bucket.limit / 100) or bucket.limit / 10
    -- A call that needs more than the bucket holds goes when the bucket is full.
    local needed = math.min(bucket.limit, reserve + (wanted[kind] or 0))
    local ms = math.max(ms_until(bucket, needed), bucket.held_until - now)
    if ms > wait_ms then
      wait_ms, cause, limit = ms, kind, bucket.limit
    end
  end
  return math.ceil(wait_ms), cause, limit
end

-- One call at a time may take what is not there yet, and wait for it. So small calls cannot starve a large one, and no
-- send time is granted far in advance. The others ask again at least twice a second, since a refund may end their wait.
local wait_ms, cause, limit = longest_wait({})
if wait_ms > 0 then
  return { 0, math.min(500, wait_ms), cause, limit, {}, {} }
end

wait_ms, cause, limit = longest_wait(amounts)
local taken, by_second = {}, {}
for kind, bucket in pairs(buckets) do
  charge(bucket, amounts[kind] or 0, now + wait_ms)
  table.insert(taken, kind)
  if bucket.refill == 'second' then
    table.insert(by_second, { kind, tostring(bucket.limit) })
  end
end
save_buckets()
return { 1, wait_ms, cause, limit, taken, by_second }
