const MAX_ENTRIES = 5000;

/**
 * Values by cache name and key. While a value is worked out, it can name tags, by which it is dropped later, and a
 * time from which it no longer holds.
 */
export function createCache(now) {
  const entries = new Map();
  const counts = {};
  /** The entries that are being worked out, the outermost first. */
  const open = [];

  function count(name, outcome) {
    counts[name] ??= { hits: 0, misses: 0 };
    counts[name][outcome]++;
  }

  function build(compute) {
    const entry = { tags: new Set(), expires: Infinity };
    open.push(entry);
    try {
      entry.value = compute({
        tag(...tags) {
          for (const outer of open) for (const tag of tags) outer.tags.add(tag);
        },
        until(time) {
          if (time > now()) entry.expires = Math.min(entry.expires, time);
        },
      });
    } finally {
      open.pop();
    }
    return entry;
  }

  return {
    remember(name, key, compute) {
      const id = `${name}/${Array.isArray(key) ? key.join() : JSON.stringify(key)}`;
      let entry = entries.get(id);
      // A Map keeps the order of insertion, so its first entry is the one that was used longest ago.
      entries.delete(id);
      if (entry && now() < entry.expires) {
        count(name, 'hits');
      } else {
        count(name, 'misses');
        entry = build(compute);
      }
      entries.set(id, entry);
      if (entries.size > MAX_ENTRIES) entries.delete(entries.keys().next().value);
      return entry.value;
    },

    drop(...tags) {
      for (const [id, entry] of entries) {
        if (tags.some((tag) => entry.tags.has(tag))) entries.delete(id);
      }
    },

    stats: () => structuredClone(counts),
  };
}
