import { defaults } from './defaults.js';
import { ClosedError, NotFoundError, TimeoutError } from './errors.js';

export function createLoader(options) {
  const { transport, clock, ...settings } = { ...defaults, ...options };
  const cache = new Map();
  const loads = new Map();
  const callers = new Set();
  const queue = new Set();
  const backingOff = new Set();
  const requests = new Set();
  const { promise: drained, resolve: onDrained } = deferred();
  let pausedUntil = -Infinity;
  let timer;
  let closed = false;

  const callersOf = (key) => [...callers].filter(({ keys }) => keys.includes(key));
  const waitingFor = (key) => callersOf(key).filter(({ values }) => !values.has(key));
  const isWanted = (load) => load.refresh || waitingFor(load.key).length > 0;

  function store(key, value, since) {
    cache.delete(key);
    cache.set(key, { value, since });
    if (cache.size > settings.maxEntries) cache.delete(cache.keys().next().value);
  }

  function learn(key, value, since) {
    store(key, value, since);
    for (const { values } of callersOf(key)) values.set(key, value);
  }

  function ensureLoad(key, refresh) {
    if (loads.has(key)) return;
    const load = { key, refresh, failures: 0, due: clock.now() + settings.windowMs };
    loads.set(key, load);
    queue.add(load);
  }

  function end(load) {
    loads.delete(load.key);
    queue.delete(load);
    backingOff.delete(load);
    load.request?.loads.delete(load);
  }

  function release(caller) {
    callers.delete(caller);
    caller.signal?.removeEventListener('abort', caller.cancel);
    return caller;
  }

  function rejectAll(some, error) {
    for (const caller of some) release(caller).reject(error);
  }

  function takeLoads(request) {
    const taken = [...request.loads];
    request.loads.clear();
    for (const load of taken) load.request = undefined;
    return taken;
  }

  function fail(request, error, retryable) {
    for (const load of takeLoads(request)) {
      if (retryable && ++load.failures < settings.attempts) {
        load.due = clock.now() + settings.backoffMs * 2 ** (load.failures - 1);
        backingOff.add(load);
      } else {
        end(load);
        rejectAll(waitingFor(load.key), error);
      }
    }
  }

  function succeed(request, answer) {
    for (const load of takeLoads(request)) {
      end(load);
      if (answer.has(load.key)) learn(load.key, answer.get(load.key), request.sent);
      else {
        cache.delete(load.key);
        rejectAll(callersOf(load.key), new NotFoundError(load.key));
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
    }
    for (const caller of callers) {
      const { keys, values } = caller;
      if (keys.every((key) => values.has(key))) release(caller).resolve(keys.map((key) => structuredClone(values.get(key))));
    }
    for (const load of loads.values()) {
      if (![...(load.request?.loads ?? [load])].some(isWanted)) end(load);
    }
    for (const request of liveRequests()) {
      if (request.loads.size === 0) request.controller.abort();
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

  function lookUp(key, values) {
    const entry = cache.get(key);
    const age = entry ? clock.now() - entry.since : Infinity;
    if (age < settings.freshMs + settings.staleMs) {
      store(key, entry.value, entry.since);
      values.set(key, entry.value);
    }
    if (age >= settings.freshMs) ensureLoad(key, values.has(key));
  }

  async function getAll(ids, { signal } = {}) {
    signal?.throwIfAborted();
    if (closed) throw new ClosedError();
    const caller = { ...deferred(), signal, keys: ids.map(String), values: new Map() };
    caller.cancel = () => {
      release(caller).reject(signal.reason);
      advance();
    };
    signal?.addEventListener('abort', caller.cancel);
    callers.add(caller);
    for (const key of caller.keys) lookUp(key, caller.values);
    advance();
    return caller.promise;
  }

  return {
    getAll,
    get: async (id, options) => (await getAll([id], options))[0],
    put(id, value) {
      const key = String(id);
      learn(key, structuredClone(value), clock.now());
      if (loads.has(key)) end(loads.get(key));
      advance();
    },
    invalidate(id) {
      const key = String(id);
      cache.delete(key);
      if (loads.get(key)?.request) end(loads.get(key));
      for (const { values } of callersOf(key)) {
        values.delete(key);
        ensureLoad(key, false);
      }
      advance();
    },
    close() {
      closed = true;
      rejectAll(callers, new ClosedError());
      for (const load of loads.values()) end(load);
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
