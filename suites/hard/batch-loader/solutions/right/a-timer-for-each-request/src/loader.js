import { defaults } from './defaults.js';
import { ClosedError, NotFoundError, TimeoutError } from './errors.js';

// The transport and the listeners of its signal may call the loader, so both run only when the state is consistent.
export function createLoader(options) {
  const {
    transport, clock, windowMs, maxBatch, maxRequests, timeoutMs, attempts, backoffMs, freshMs, staleMs, maxEntries,
  } = { ...defaults, ...options };
  const cache = new Map(); // The least recently used first.
  const loads = new Map(); // Each is in `queue`, in `backingOff`, or in its `request`.
  const queue = new Set();
  const backingOff = new Set();
  const open = new Set();
  const watchers = new Map(); // For each key, the callers that wait for it or hold its value.
  let pausedUntil = -Infinity;
  let alarm;
  let pumping = false;
  let closing;
  let onIdle;

  function store(key, entry) {
    cache.delete(key);
    cache.set(key, entry);
    while (cache.size > maxEntries) cache.delete(cache.keys().next().value);
  }

  const isWanted = (load) => load.isRefresh || load.callers.size > 0;

  function rejoin() {
    const now = clock.now();
    for (const load of [...backingOff].filter(({ due }) => due <= now).sort((a, b) => a.due - b.due)) {
      backingOff.delete(load);
      queue.add(load);
    }
  }

  function start(key, isRefresh) {
    rejoin();
    const load = { key, isRefresh, callers: new Set(), failures: 0, due: clock.now() + windowMs, request: undefined };
    loads.set(key, load);
    queue.add(load);
    return load;
  }

  function end(load) {
    loads.delete(load.key);
    queue.delete(load);
    backingOff.delete(load);
    load.request?.loads.delete(load);
  }

  function release(caller) {
    for (const key of caller.keys) {
      watchers.get(key)?.delete(caller);
      if (watchers.get(key)?.size === 0) watchers.delete(key);
      const load = loads.get(key);
      if (load?.callers.delete(caller) && !load.request && !isWanted(load)) end(load);
    }
    caller.signal?.removeEventListener('abort', caller.onAbort);
  }

  function offer(key, value) {
    const some = [...(watchers.get(key) ?? [])];
    for (const caller of some) caller.values.set(key, value);
    return some;
  }

  function resolveIfWhole(caller) {
    if (caller.values.size < new Set(caller.keys).size) return;
    release(caller);
    caller.resolve(caller.keys.map((key) => structuredClone(caller.values.get(key))));
  }

  function rejectLoad(load, error, some = load.callers) {
    end(load);
    for (const caller of [...some]) {
      release(caller);
      caller.reject(error);
    }
  }

  function cancel(caller) {
    release(caller);
    caller.reject(caller.signal.reason);
    pump();
  }

  function abort(request, reason) {
    if (request.isAborted) return;
    request.isAborted = true;
    clock.clearTimeout(request.timer);
    for (const load of request.loads) end(load);
    request.controller.abort(reason);
  }

  function succeed(request, answer) {
    const told = [];
    for (const load of request.loads) {
      if (answer.has(load.key)) {
        const value = structuredClone(answer.get(load.key));
        store(load.key, { value, since: request.sent });
        end(load);
        told.push(...offer(load.key, value));
      } else {
        cache.delete(load.key);
        rejectLoad(load, new NotFoundError(load.key), watchers.get(load.key) ?? []);
      }
    }
    told.forEach(resolveIfWhole);
  }

  function fail(request, error, isRetryable = error?.retryable) {
    const now = clock.now();
    if (error?.retryAfterMs > 0) pausedUntil = Math.max(pausedUntil, now + Number(error.retryAfterMs));
    for (const load of request.loads) {
      load.failures++;
      if (isRetryable && load.failures < attempts && isWanted(load)) {
        request.loads.delete(load);
        load.request = undefined;
        load.due = now + backoffMs * 2 ** (load.failures - 1);
        backingOff.add(load);
      } else {
        rejectLoad(load, error);
      }
    }
  }

  function settle(request, handle, outcome) {
    open.delete(request);
    if (!request.isAborted) {
      clock.clearTimeout(request.timer);
      handle(request, outcome);
    }
    if (open.size === 0) onIdle?.();
    pump();
  }

  function send() {
    const request = { loads: new Set(), controller: new AbortController(), sent: clock.now(), isAborted: false };
    for (const load of queue) {
      if (request.loads.size >= maxBatch) break;
      queue.delete(load);
      load.request = request;
      request.loads.add(load);
    }
    open.add(request);
    request.timer = clock.setTimeout(() => {
      const error = Object.assign(new TimeoutError(`no answer in ${timeoutMs} ms`), { retryable: true });
      fail(request, error);
      abort(request, error);
      pump();
    }, timeoutMs);
    try {
      Promise.resolve(transport([...request.loads].map(({ key }) => key), request.controller.signal)).then(
        (answer) => settle(request, succeed, answer),
        (error) => settle(request, fail, error),
      );
    } catch (error) {
      settle(request, fail, error);
    }
  }

  const firstDue = (some) => [...some].reduce((first, { due }) => Math.min(first, due), Infinity);

  function nextSend() {
    if (queue.size === 0 || open.size >= maxRequests) return Infinity;
    return Math.max(pausedUntil, queue.size >= maxBatch ? -Infinity : firstDue(queue));
  }

  /** Sends all that may be sent, and keeps one timer for the next moment at which there is something to do. */
  function pump() {
    for (const request of open) if (![...request.loads].some(isWanted)) abort(request);
    if (pumping) return;
    pumping = true;
    try {
      for (rejoin(); nextSend() <= clock.now(); rejoin()) send();
    } finally {
      pumping = false;
    }
    const at = Math.min(nextSend(), firstDue(backingOff));
    if (alarm?.at === at) return;
    if (alarm) clock.clearTimeout(alarm.timer);
    alarm = undefined;
    if (at === Infinity) return;
    const timer = clock.setTimeout(() => {
      alarm = undefined;
      pump();
    }, Math.max(0, at - clock.now()));
    alarm = { at, timer };
  }

  async function getAll(ids, { signal } = {}) {
    if (closing) throw new ClosedError();
    if (signal?.aborted) throw signal.reason;
    return new Promise((resolve, reject) => {
      const caller = { keys: Array.from(ids, String), values: new Map(), signal, resolve, reject, onAbort: () => cancel(caller) };
      signal?.addEventListener('abort', caller.onAbort);
      for (const key of caller.keys) {
        watchers.set(key, (watchers.get(key) ?? new Set()).add(caller));
        const entry = cache.get(key);
        const age = entry ? clock.now() - entry.since : Infinity;
        if (age < freshMs + staleMs) {
          store(key, entry);
          caller.values.set(key, entry.value);
          if (age >= freshMs && !loads.has(key)) start(key, true);
        } else {
          (loads.get(key) ?? start(key, false)).callers.add(caller);
        }
      }
      resolveIfWhole(caller);
      pump();
    });
  }

  // Routes pass ids as text and jobs pass them as numbers. Both edit the profiles that they get and put.
  return {
    getAll,
    get: (id, options) => getAll([id], options).then(([value]) => value),
    put(id, value) {
      const key = String(id);
      const copy = structuredClone(value);
      store(key, { value: copy, since: clock.now() });
      if (loads.has(key)) end(loads.get(key));
      offer(key, copy).forEach(resolveIfWhole);
      pump();
    },
    invalidate(id) {
      const key = String(id);
      cache.delete(key);
      if (loads.get(key)?.request) end(loads.get(key));
      for (const caller of watchers.get(key) ?? []) {
        caller.values.delete(key);
        (loads.get(key) ?? start(key, false)).callers.add(caller);
      }
      pump();
    },
    close() {
      if (closing) return closing;
      closing = new Promise((resolve) => {
        onIdle = resolve;
      });
      for (const load of loads.values()) rejectLoad(load, new ClosedError());
      for (const request of open) abort(request, new ClosedError());
      pump();
      if (open.size === 0) onIdle();
      return closing;
    },
  };
}
