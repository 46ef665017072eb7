import { type CheckFunction, defineTest, evalPython, pytest, sameData } from 'evalfarm';

/** Runs Python with a cache of two entries that last ten seconds, whose clock reads `now`. */
function gives(source: string, expected: unknown): CheckFunction {
  const start = 'from cache import Cache\nnow = 100\ncache = Cache(2, 10, lambda: now)\n';
  return async (context) => sameData(await evalPython(context, start + source.replace(/^ +/gm, '')), expected);
}

const file = 'cache.py';

export default defineTest({
  tags: ['python'],
  prompt: `Implement a class \`Cache(capacity, ttl, clock=time.monotonic)\` in cache.py. \`clock()\` gives the time in
seconds.

- \`put(key, value)\` stores any value, in place of one that the key already has.
- \`get(key, default=None)\` gives the key's value, or the default if there is none.
- \`len(cache)\` is the number of entries.
- An entry expires once \`ttl\` seconds or more have passed since it was last put. From then on, the cache behaves in
  every way as if the entry were not there.
- When a new key is put into a cache that holds \`capacity\` entries, the least recently used entry is dropped. Both put
  and get count as a use.
- A capacity below 1, or a ttl of 0 or less, raises ValueError.

For example, after \`cache = Cache(2, 60)\` and \`cache.put("a", 1)\`, \`cache.get("a")\` is 1.`,
  checks: {
    'stores and evicts': pytest('test_cache_storage.py', { weight: 2 }),
    'expires entries at the ttl': gives(
      `cache.put("k", "v")
       now = 109.5
       before = [cache.get("k"), len(cache)]
       now = 110
       {"before": before, "after": [len(cache), cache.get("k", "gone")]}`,
      { before: ['v', 1], after: [0, 'gone'] },
    ),
    'renews an entry on put, not on get': gives(
      `cache.put("read", 1)
       cache.put("written", 2)
       now = 106
       cache.get("read")
       cache.put("written", 3)
       now = 112
       {key: cache.get(key) for key in ("read", "written")}`,
      { read: null, written: 3 },
    ),
    'gives no room to expired entries': gives(
      `cache.put("old", 1)
       now = 105
       cache.put("live", 2)
       cache.get("old")
       now = 111
       cache.put("new", 3)
       {key: cache.get(key) for key in ("live", "new")}`,
      { live: 2, new: 3 },
    ),
    'refuses a bad capacity or ttl': gives(
      '[raised(Cache, *settings) for settings in [(0, 5), (3, 0), (3, -1), (1, 0.5)]]',
      ['ValueError', 'ValueError', 'ValueError', null],
    ),
  },
  solutions: {
    wrong: {
      'first-in-first-out': { edits: [{ file, from: '        self._entries.move_to_end(key)\n', to: '' }] },
      'expires-late': { edits: [{ file, from: 'now >= deadline', to: 'now > deadline' }] },
      'keeps-expired-on-put': {
        edits: [{ file, from: 'self._drop_expired()\n        self._entries.pop', to: 'self._entries.pop' }],
      },
      'loses-falsy-values': { edits: [{ file, from: 'return value', to: 'return value or default' }] },
    },
  },
});
