-- For each queue, given by the prefix of its keys: whether a job waits, the score of the first delayed job, and the id of
-- the last event. They are read in one step, so any job that comes later also makes a later event.
local states = {}
for index, queue in ipairs(ARGV) do
  local delayed = redis.call('ZRANGE', queue .. 'delayed', 0, 0, 'WITHSCORES')
  local event = redis.call('XREVRANGE', queue .. 'events', '+', '-', 'COUNT', 1)[1]
  states[index] = { redis.call('EXISTS', queue .. 'wait', queue .. 'prioritized'), delayed[2] or false, event and event[1] or '0' }
end
return states
