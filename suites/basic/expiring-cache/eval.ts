import {
  allOf,
  defineTest,
  evalPython,
  type GeneratedCheck,
  generated,
  pythonFunction,
  type Random,
  raises,
  sameData,
} from 'evalfarm';

type Action = ['put', unknown, unknown] | ['get', unknown, unknown?] | ['len'] | ['wait', number];
type Story = [capacity: number, ttl: number, start: number, actions: Action[]];

// Gives what each get and len returned. A key that is a list stands for a tuple.
const PLAY = pythonFunction(`
  from cache import Cache

  def play(capacity, ttl, now, actions):
      cache, seen = Cache(capacity, ttl, lambda: now), []
      other = Cache(1, 1, lambda: 0)
      other.put("a", "from another cache")
      for name, *given in actions:
          if given and isinstance(given[0], list):
              given[0] = tuple(given[0])
          if name == "wait":
              now += given[0]
          elif name == "put":
              cache.put(*given)
          else:
              seen.append(cache.get(*given) if name == "get" else len(cache))
      return seen

  play`);

function expected([capacity, ttl, start, actions]: Story): unknown[] {
  let now = start;
  /** The least recently used comes first. */
  let entries: { key: string; value: unknown; putAt: number }[] = [];
  const seen: unknown[] = [];
  for (const [name, first, second = null] of actions) {
    if (name === 'wait') now += first;
    entries = entries.filter(({ putAt }) => now - putAt < ttl);
    const key = JSON.stringify(first);
    const found = entries.find((entry) => entry.key === key);
    const others = entries.filter((entry) => entry !== found);
    if (name === 'put') entries = [...others, { key, value: second, putAt: now }].slice(-capacity);
    if (name === 'get' && found) entries = [...others, found];
    if (name === 'get') seen.push(found ? found.value : second);
    if (name === 'len') seen.push(entries.length);
  }
  return seen;
}

const KEYS = ['a', 'b', 'A', 0, '0', null, '', [1, 2]];
const VALUES = [1, 2, 3, 'text', 0, null, false, '', [], { a: [1] }];

/** Times are in quarters of a second, which floating point holds exactly. */
function plays(has: { waits?: boolean; replaces?: boolean; fills?: boolean }): GeneratedCheck {
  const input = ({ int, pick, list, chance }: Random): Story => {
    const capacity = has.fills ? int(1, 5) : 50;
    const ttl = pick([2, 1, 0.5, 2.5, 3600]);
    const keys = KEYS.slice(0, has.fills ? capacity + 3 : int(2, KEYS.length));
    const stored = new Set<unknown>();
    const action = (): Action => {
      const [name, key] = [pick(['put', 'put', 'put', 'get', 'get', 'len', 'wait', 'wait']), pick(keys)];
      if (name === 'wait' && has.waits) return ['wait', pick([ttl / 2, 0.25, ttl - 0.25, ttl / 2, ttl])];
      if (name === 'len') return ['len'];
      if (name !== 'put' || (stored.has(key) && !has.replaces))
        return chance() ? ['get', key, pick(VALUES)] : ['get', key];
      stored.add(key);
      return ['put', key, pick(VALUES)];
    };
    const actions = list(action, { max: 40 });
    return [capacity, ttl, pick([0, 100.25, 1e9]), [...actions, ...keys.map((key): Action => ['get', key, 'none'])]];
  };
  return generated({ input, program: PLAY, oracle: expected, count: has.waits && has.fills ? 400 : 150 });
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
    'stores and evicts': {
      weight: 2,
      check: async (context) => {
        const source = `
          from cache import Cache
          cache, values = Cache(capacity=300, ttl=60, clock=lambda: 0), [object() for _ in range(310)]
          for key, value in enumerate(values):
              cache.put(key, value)
          {"len": len(cache), "lost": [key for key in range(310) if cache.get(key, default=0) is not values[key]]}`;
        return allOf(
          sameData(await evalPython(context, source), { len: 300, lost: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] }),
          await plays({ replaces: true, fills: true })(context),
        );
      },
    },
    'expires entries at the ttl': async (context) => {
      const source = `
        import time
        now = 50
        time.monotonic = lambda: now
        from cache import Cache
        cache, seen = Cache(2, 10), []
        cache.put("k", "v")
        for now in (59.9999, 60):
            seen.append(cache.get("k"))
        {"with the default clock": seen}`;
      return allOf(
        await plays({ waits: true })(context),
        sameData(await evalPython(context, source), { 'with the default clock': ['v', null] }),
      );
    },
    'renews an entry on put, not on get': plays({ waits: true, replaces: true }),
    'gives no room to expired entries': async (context) => {
      // Chance seldom leaves the expired entry as the one that was used last.
      const source = `
        from cache import Cache
        now = 0
        cache = Cache(2, 10, lambda: now)
        cache.put("old", 1)
        now = 5
        cache.put("live", 2)
        cache.get("old")
        now = 10
        cache.put("new", 3)
        {key: cache.get(key) for key in ("old", "live", "new")}`;
      return allOf(
        sameData(await evalPython(context, source), { old: null, live: 2, new: 3 }),
        await plays({ waits: true, replaces: true, fills: true })(context),
      );
    },
    'refuses a bad capacity or ttl': generated({
      input: ({ pick }): [number, number] => [pick([1, 0, -1, 0.5, 2, 100_000]), pick([5, 0, -1, -0.001, 0.001, 1e9])],
      program: pythonFunction('from cache import Cache\nlambda capacity, ttl: len(Cache(capacity, ttl))'),
      oracle: ([capacity, ttl]) => (capacity < 1 || ttl <= 0 ? raises('ValueError') : 0),
    }),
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
