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

// -1 and -2 have the same hash.
const KEYS = ['a', 'b', 'A', 0, '0', null, '', [1, 2], -1, -2, 'a ', 0.5, [2, 1], []];
const VALUES = [1, 2, 3, 'text', 0, null, false, '', [], { a: [1] }];
/** About a microsecond. Times are multiples of it, which floating point holds exactly. */
const TICK = 2 ** -20;

function plays(has: { waits?: boolean; replaces?: boolean; fills?: boolean }): GeneratedCheck {
  const input = ({ int, pick, list, chance, shuffle }: Random): Story => {
    const isLong = chance(0.04);
    const room = isLong ? pick([2, 12, 40]) : int(1, 5);
    const capacity = has.fills ? room : 50;
    const ttl = pick([2, 1, 0.5, 2.5, 3600, 256 * TICK, 200_000]);
    const keys = [...shuffle(KEYS), ...Array.from({ length: 30 }, (_, at) => `key ${at}`)].slice(0, room + 3);
    const waits = [ttl / 2, ttl / 2, ttl / 4, TICK, ttl - TICK, ttl, pick([ttl / 4, 86_400])];
    const stored = new Set<unknown>();
    const action = (): Action => {
      const [name, key] = [pick(['put', 'put', 'put', 'get', 'get', 'len', 'wait', 'wait']), pick(keys)];
      if (name === 'wait' && has.waits) return ['wait', isLong && chance(0.9) ? ttl / 32 : pick(waits)];
      if (name === 'len') return ['len'];
      if (name !== 'put' || (stored.has(key) && !has.replaces))
        return chance() ? ['get', key, pick(VALUES)] : ['get', key];
      stored.add(key);
      return ['put', key, pick(VALUES)];
    };
    const actions = list(action, isLong ? { min: 300 } : { max: 40 });
    return [
      capacity,
      ttl,
      pick([0, 100.25, -ttl, 1e9]),
      [...actions, ...keys.map((key): Action => ['get', key, 'none'])],
    ];
  };
  return generated({ input, program: PLAY, oracle: expected, count: has.waits && has.fills ? 300 : 110 });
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

          class Odd:
              """Looks like any other, and cannot be called or tested for truth."""
              __repr__ = lambda self: "odd"
              __call__ = __bool__ = None

          class EqualToAll:
              __eq__ = lambda self, other: True

          cache = Cache(capacity=300, ttl=float("inf"), clock=lambda: 0)
          kinds = [object, Odd, EqualToAll, KeyError, list, dict, set, bytearray, lambda: iter("ab"), lambda: list]
          pairs, default = [(Odd(), kind()) for kind in kinds * 31], Odd()
          for key, value in pairs:
              cache.put(key=key, value=value)
          found = [cache.get(key=key, default=default) for key, _ in pairs]
          {
              "len": len(cache),
              "dropped": [at for at in range(310) if found[at] is default],
              "kept": sum(found[at] is pairs[at][1] for at in range(310)),
          }`;
        return allOf(
          sameData(await evalPython(context, source), { len: 300, dropped: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], kept: 300 }),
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
        for now in (60 - 1e-11, 60):
            seen.append(cache.get("k"))

        def while_time_runs(ttl):
            """The entry expires between any two readings of the clock."""
            asked, counted = (Cache(2, ttl, iter(range(10**6)).__next__) for _ in range(2))
            asked.put("k", "v")
            counted.put("k", "v")
            values = {asked.get("k", "gone") for _ in range(20)}
            return values - {"v"} == {"gone"} and {len(counted) for _ in range(20)} - {1} == {0}

        {"with the default clock": seen, "while time runs": all(map(while_time_runs, range(1, 9)))}`;
      return allOf(
        await plays({ waits: true })(context),
        sameData(await evalPython(context, source), { 'with the default clock': ['v', null], 'while time runs': true }),
      );
    },
    'renews an entry on put, not on get': plays({ waits: true, replaces: true }),
    'gives no room to expired entries': async (context) => {
      // Chance seldom lets many entries expire at once, or leaves them as the ones that were used last.
      const source = `
        import itertools
        from cache import Cache

        def after(count, first_call):
            # As with a real clock, no two readings are the same.
            now, readings = 0, itertools.count()
            cache = Cache(count + 1, 10, lambda: now + next(readings) * 1e-9)
            for key in range(count):
                cache.put(key, "old")
            now = 5
            cache.put("live", 2)
            for key in range(min(count, 150)):
                cache.get(key)
            held = len(cache)
            now = 11
            return [held, first_call(cache), len(cache), cache.get("live")]

        def put(cache):
            cache.put("new", 3)

        def beside_a_busy_key():
            now = 0
            cache = Cache(3, 10, lambda: now)
            cache.put("old", 1)
            now = 5
            cache.put("live", 2)
            cache.get("old")
            for value in range(1100):
                cache.put("busy", value)
            now = 11
            return [len(cache), cache.get("old")]

        {
            "put": [after(1, put), after(150, put)],
            "get": after(150, lambda cache: cache.get(149)),
            "len": after(1100, len),
            "busy": beside_a_busy_key(),
        }`;
      return allOf(
        sameData(await evalPython(context, source), {
          put: [
            [2, null, 2, 2],
            [151, null, 2, 2],
          ],
          get: [151, null, 1, 2],
          len: [1101, 1, 1, 2],
          busy: [2, null],
        }),
        await plays({ waits: true, replaces: true, fills: true })(context),
      );
    },
    'refuses a bad capacity or ttl': generated({
      input: ({ pick }): [number, number] => [
        pick([1, 0, -1, 0.5, 0.999, 2, 100_000]),
        pick([5, 0, -1, -1e-12, 1e-12, 1e15]),
      ],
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
      'sweeps-only-a-few': {
        edits: [{ file, from: 'list(self._entries.items())', to: 'list(self._entries.items())[:100]' }],
      },
    },
  },
});
