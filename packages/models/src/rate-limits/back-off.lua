-- Runs after a 429: blocks every worker's calls to the model for a while, and widens the spacing between calls.
-- Returns the number of back-offs in a row with no successful call between them.
local state, back_off = KEYS[1], KEYS[2]
local retry_after_ms = tonumber(ARGV[1])
local remaining_ms = redis.call('PTTL', back_off)
local function field(name)
  return tonumber(redis.call('HGET', state, name)) or 0
end
-- `answers` counts the successful calls since the last back-off began.
local streak, answers = field('streak'), field('answers')

-- A 429 during a back-off is from a call sent before it began, so it does not count as a new one.
local is_new = remaining_ms <= 0
if is_new then
  streak = answers > 0 and 1 or streak + 1
end
-- Without a `Retry-After` the wait doubles, up to half of a minute's window. A `Retry-After` of 0 still waits a little.
local wait_ms = math.max(20, retry_after_ms or math.min(30000, 250 * 2 ^ (streak - 1)))
if retry_after_ms or is_new then
  redis.call('SET', back_off, 1, 'PX', math.ceil(math.max(wait_ms, remaining_ms)))
end
if not is_new then
  return streak
end

-- This revokes the send times that were granted at the old spacing. Their calls ask again.
redis.call('HINCRBY', state, 'back_offs', 1)
redis.call('HSET', state, 'requests_at', math.min(field('requests_at'), now + field('last_spacing')))
redis.call('HSET', state, 'streak', streak, 'answers', 0)

-- Back-offs in a row count as one long one, which began at `refused_spacing` after `clear_ms` without any.
local since_ms = math.max(0, now - field('resumes_at'))
-- After four minutes even the longest `keep_ms` has left no spacing, so the cap on the spacing starts afresh too.
local max_spacing = since_ms < 240000 and field('most_spacing') or 0
if answers > 0 then
  -- `recent_answers` and `recent_holds_ms` sum the successful calls and the waits. Both fade with each back-off and
  -- with time, so that they describe about the last five back-offs, or the last half minute.
  local decay = 0.8 * math.exp(-since_ms / 30000)
  redis.call('HSET', state, 'recent_answers', decay * field('recent_answers') + answers)
  redis.call('HSET', state, 'recent_holds_ms', decay * field('recent_holds_ms'))
  redis.call('HSET', state, 'refused_spacing', learned_spacing(state, now))
  redis.call('HSET', state, 'clear_ms', field('resumes_at') > 0 and since_ms + field('streak_ms') or 0, 'streak_ms', 0)
end
-- No rate explains 429s before any answer, or for over a minute on end.
if field('recent_answers') < 1 or field('streak_ms') >= 60000 then
  return streak
end
local streak_ms = field('streak_ms') + wait_ms
-- A wait counts as at least half a second, or tiny `Retry-After`s would keep the cap below the spacing that is needed.
local recent_holds_ms = field('recent_holds_ms') + math.max(wait_ms, 500)
-- Seven calls are added because a 429 among the very first calls may be chance.
local calls = field('recent_answers') + 7
-- The cap stops 429s that have nothing to do with our rate from widening the spacing without end. It is twice
-- the waits for each call, and lets at least six calls through a minute.
max_spacing = math.min(10000, math.max(max_spacing, 2 * recent_holds_ms / calls))

-- Spread over the recent calls, the back-off is about the most spacing that can have been missing. Only a third of it
-- lasts, since a spacing that is too wide slows the run for minutes. Almost as much again fades within a few times the
-- wait, so that the next 429, if there is one, comes close to the limit and shows where it is. The half percent widens
-- the spacing even where so many calls got through that little seems to be missing.
local missing_ms = streak_ms / calls
redis.call('HSET', state, 'spacing', math.min(max_spacing, 1.005 * field('refused_spacing') + 0.35 * missing_ms))
redis.call('HSET', state, 'extra_spacing', 0.3 * missing_ms, 'extra_ms', 2.5 * streak_ms)
-- The longer the last spacing held, the longer this one is kept. So a steady limit is seldom tested, and a passing dip
-- is soon forgotten. At most it stays whole for 80 s, so that a raised limit is used within minutes.
redis.call('HSET', state, 'keep_ms', math.min(160000, 15 * streak_ms + 8 * field('clear_ms')))
redis.call('HSET', state, 'resumes_at', now + wait_ms, 'streak_ms', streak_ms)
redis.call('HSET', state, 'recent_holds_ms', recent_holds_ms, 'most_spacing', max_spacing)
return streak
