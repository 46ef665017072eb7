import { defaults } from './defaults.js';
import { ClosedError, NotFoundError } from './errors.js';

export function createLoader(options) {
  const { transport, clock, windowMs, maxBatch, attempts, backoffMs, freshMs } = { ...defaults, ...options };
  const cache = new Map();
  const loads = new Map();
  let queue = [];
  let closed = false;

  async function request(keys, signal) {
    for (let attempt = 1; ; attempt++) {
      try {
        return await transport(keys, signal);
      } catch (error) {
        if (!error.retryable || attempt === attempts) throw error;
        await new Promise((resolve) => clock.setTimeout(resolve, backoffMs));
      }
    }
  }

  async function flush() {
    const batch = queue;
    queue = [];
    if (batch.length === 0) return;
    try {
      const answer = await request(batch.map(({ key }) => key), batch[0].signal ?? new AbortController().signal);
      for (const { key, resolve, reject } of batch) {
        if (!answer.has(key)) reject(new NotFoundError(key));
        cache.set(key, { value: answer.get(key), since: clock.now() });
        resolve(answer.get(key));
      }
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
    for (const { key } of batch) loads.delete(key);
  }

  function load(key, signal) {
    return new Promise((resolve, reject) => {
      signal?.addEventListener('abort', () => reject(signal.reason));
      queue.push({ key, signal, resolve, reject });
      if (queue.length === 1) clock.setTimeout(flush, windowMs);
      if (queue.length === maxBatch) flush();
    });
  }

  // Routes pass ids as text and jobs pass them as numbers. Both edit the profiles that they get and put.
  return {
    async get(id, { signal } = {}) {
      if (closed) throw new ClosedError();
      const key = String(id);
      const entry = cache.get(key);
      if (entry && clock.now() - entry.since < freshMs) return structuredClone(entry.value);
      if (!loads.has(key)) loads.set(key, load(key, signal));
      return structuredClone(await loads.get(key));
    },
    put(id, value) {
      cache.set(String(id), { value: structuredClone(value), since: clock.now() });
    },
    invalidate(id) {
      cache.delete(String(id));
    },
    async close() {
      closed = true;
    },
  };
}
