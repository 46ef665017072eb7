import { defaults } from './defaults.js';
import { ClosedError, NotFoundError, TimeoutError } from './errors.js';

export function createLoader(options) {
  const { transport, clock, ...settings } = { ...defaults, ...options };
  const cache = new Map();
  const loads = new Map();
  const queue = new Set();
  const backingOff = new Set();
  const requests = new Set();
  const { promise: drained, resolve: onDrained } = deferred();
  let pausedUntil = -Infinity;
  let timer;
  let closed = false;

  const isWanted = (load) => load.callers.size > 0 || load.refresh;

  function store(key, value, since) {
    cache.delete(key);
    cache.set(key, { value, since });
    if (cache.size > settings.maxEntries) cache.delete(cache.keys().next().value);
  }

  function begin(key, refresh) {
    const load = { key, refresh, callers: new Set(), failures: 0, due: clock.now() + settings.windowMs };
    loads.set(key, load);
    queue.add(load);
    return load;
  }

  function end(load, tell) {
    loads.delete(load.key);
    queue.delete(load);
    backingOff.delete(load);
    load.request?.loads.delete(load);
    for (const caller of load.callers) {
      caller.signal?.removeEventListener('abort', caller.cancel);
      tell(caller);
    }
  }

  function takeLoads(request) {
    const taken = [...request.loads];
    request.loads.clear();
    for (const load of taken) load.request = undefined;
    return taken;
  }

  function fail(request, error, retryable) {
    for (const load of takeLoads(request)) {
      if (retryable && isWanted(load) && ++load.failures < settings.attempts) {
        load.due = clock.now() + settings.backoffMs * 2 ** (load.failures - 1);
        backingOff.add(load);
      } else end(load, ({ reject }) => reject(error));
    }
  }

  function succeed(request, answer) {
    for (const load of takeLoads(request)) {
      const { key } = load;
      if (answer.has(key)) {
        store(key, answer.get(key), request.sent);
        end(load, ({ resolve }) => resolve(structuredClone(answer.get(key))));
      } else {
        cache.delete(key);
        end(load, ({ reject }) => reject(new NotFoundError(key)));
      }
    }
  }

  async function send(batch) {
    const request = { loads: new Set(batch), controller: new AbortController(), sent: clock.now() };
    const { signal } = request.controller;
    requests.add(request);
    for (const load of batch) {
      queue.delete(load);
      load.request = request;
    }
    try {
      succeed(request, await transport(batch.map(({ key }) => key), signal));
    } catch (error) {
      if (!signal.aborted && error?.retryAfterMs) pausedUntil = Math.max(pausedUntil, clock.now() + error.retryAfterMs);
      fail(request, error, error?.retryable);
    }
    requests.delete(request);
    advance();
  }

  const liveRequests = () => [...requests].filter(({ controller }) => !controller.signal.aborted);
  const canSend = () => requests.size < settings.maxRequests && queue.size > 0;

  /** Does all that the state calls for. Foreign code runs only where the state is whole, since it may call back. */
  function advance() {
    for (const request of liveRequests()) {
      if (clock.now() >= request.sent + settings.timeoutMs) fail(request, new TimeoutError(), true);
      if ([...request.loads].some(isWanted)) continue;
      for (const load of takeLoads(request)) end(load);
      request.controller.abort();
    }
    for (const load of backingOff) {
      if (load.due > clock.now()) continue;
      backingOff.delete(load);
      queue.add(load);
    }
    const isReady = () => queue.size >= settings.maxBatch || [...queue].some(({ due }) => due <= clock.now());
    while (canSend() && clock.now() >= pausedUntil && isReady()) send([...queue].slice(0, settings.maxBatch));
    if (closed && requests.size === 0) onDrained();
    setTimer();
  }

  function setTimer() {
    const times = [...backingOff].map(({ due }) => due);
    for (const { sent } of liveRequests()) times.push(sent + settings.timeoutMs);
    if (canSend()) times.push(...(pausedUntil > clock.now() ? [pausedUntil] : [...queue].map(({ due }) => due)));
    if (timer !== undefined) clock.clearTimeout(timer);
    timer = times.length > 0 ? clock.setTimeout(advance, Math.min(...times) - clock.now()) : undefined;
  }

  function join(key, signal) {
    const caller = { ...deferred(), signal };
    caller.cancel = () => {
      const load = loads.get(key);
      load.callers.delete(caller);
      caller.reject(signal.reason);
      if (!isWanted(load) && !load.request) end(load);
      advance();
    };
    signal?.addEventListener('abort', caller.cancel, { once: true });
    (loads.get(key) ?? begin(key, false)).callers.add(caller);
    advance();
    return caller.promise;
  }

  return {
    async get(id, { signal } = {}) {
      signal?.throwIfAborted();
      if (closed) throw new ClosedError();
      const key = String(id);
      const entry = cache.get(key);
      const age = entry ? clock.now() - entry.since : Infinity;
      if (age >= settings.freshMs + settings.staleMs) return join(key, signal);
      store(key, entry.value, entry.since);
      if (age >= settings.freshMs && !loads.has(key)) {
        begin(key, true);
        advance();
      }
      return structuredClone(entry.value);
    },
    put(id, value) {
      const key = String(id);
      store(key, structuredClone(value), clock.now());
      if (loads.has(key)) end(loads.get(key), ({ resolve }) => resolve(structuredClone(value)));
      advance();
    },
    invalidate(id) {
      const key = String(id);
      const load = loads.get(key);
      cache.delete(key);
      if (!load?.request) return;
      const { callers } = load;
      load.callers = new Set();
      end(load);
      if (callers.size > 0) begin(key, false).callers = callers;
      advance();
    },
    close() {
      closed = true;
      for (const load of loads.values()) end(load, ({ reject }) => reject(new ClosedError()));
      advance();
      return drained;
    },
  };
}

function deferred() {
  const result = {};
  result.promise = new Promise((resolve, reject) => Object.assign(result, { resolve, reject }));
  return result;
}
