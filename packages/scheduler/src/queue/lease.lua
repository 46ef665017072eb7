-- Takes or keeps a farm for one process of one store.
local farm, lease, runs, events, queues = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local store, holder, lease_ms, is_first, prefix = ARGV[1], ARGV[2], ARGV[3], ARGV[4] == 'first', ARGV[5]
local owner, held_by = redis.call('HGET', farm, 'store'), redis.call('GET', lease)

local function has_work()
  local count = redis.call('HLEN', runs) + redis.call('XLEN', events)
  for _, name in ipairs(redis.call('SMEMBERS', queues)) do
    local queue = prefix .. ':' .. name
    count = count + redis.call('ZCARD', queue .. ':completed') + redis.call('LLEN', queue .. ':active')
  end
  return count > 0
end

-- A store's new process holds its file lock, so the one before it is dead, and need not be waited for.
if held_by and held_by ~= holder and not (is_first and owner == store) then
  return { 'leased', held_by }
end
if owner and owner ~= store and has_work() then
  return { 'uncollected', redis.call('HGET', farm, 'holder') }
end

-- A full Redis lets a script go on writing once it has deleted, and the scheduler must get in to empty it.
redis.call('DEL', lease)
redis.call('SET', lease, holder, 'PX', lease_ms)
if owner == store and held_by == holder then
  return { 'kept', holder }
end
redis.call('HSET', farm, 'store', store, 'holder', holder)
return { 'taken', holder }
