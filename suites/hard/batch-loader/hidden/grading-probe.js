// Plays a list of actions on a loader with a scripted clock and transport, and gives what happened after each.
import { getEventListeners } from 'node:events';
import { createLoader } from './src/loader.js';

const flush = () => new Promise(setImmediate);
let events = [];
process.on('unhandledRejection', () => events.push('unhandled rejection'));
process.on('uncaughtException', (error) => events.push(`uncaught ${error}`));

function scriptedClock() {
  const timers = new Map();
  let now = 50_000;
  let lastId = 0;
  return {
    timers,
    now: () => now,
    setTimeout(callback, ms) {
      timers.set(++lastId, { callback, at: now + Math.max(0, ms || 0) });
      return lastId;
    },
    clearTimeout: (id) => void timers.delete(id),
    async pass(ms) {
      const end = now + ms;
      for (let fired = 0; fired < 2000; fired++) {
        await flush();
        const [next] = [...timers].filter(([, { at }]) => at <= end).sort(([, a], [, b]) => a.at - b.at);
        now = next ? next[1].at : end;
        if (!next) return;
        timers.delete(next[0]);
        next[1].callback();
      }
      throw new Error('the timers never rest');
    },
  };
}

const valueOf = (text) => (text === 'undefined' ? undefined : { text });

export async function play(settings, actions) {
  const clock = scriptedClock();
  const requests = [];
  const controllers = {};
  const held = {};
  let onSend;

  function transport(keys, signal) {
    const request = { signal };
    const number = requests.push(request);
    events.push(`send ${number} ${keys.map((key) => (typeof key === 'string' ? key : `(${typeof key})`)).sort().join('')}`);
    signal.addEventListener('abort', () => request.settled || events.push(`abort ${number}`));
    const action = onSend;
    onSend = undefined;
    if (action) act(action);
    return new Promise((resolve, reject) => Object.assign(request, { resolve, reject }));
  }

  const loader = createLoader({ transport, clock, ...settings });
  const keyOf = (word) => (word.startsWith('#') ? Number(word.slice(1)) : word);
  const controllerOf = (caller) => (controllers[caller] ??= new AbortController());
  const errorOf = (kind, pause) =>
    Object.assign(new Error(), { name: kind, retryable: kind === 'busy' }, pause && { retryAfterMs: Number(pause) });
  const settle = (number) => Object.assign(requests[number - 1], { settled: true });

  const verbs = {
    get(caller, key, signalOf = caller) {
      const promise = signalOf === '-' ? loader.get(keyOf(key)) : loader.get(keyOf(key), { signal: controllerOf(signalOf).signal });
      promise.then(
        (value) => events.push(`${caller}=${(held[caller] = value)?.text}`),
        (error) => events.push(`${caller}!${error?.name}`),
      );
    },
    all(caller, ...words) {
      loader.getAll(words.map(keyOf), { signal: controllerOf(caller).signal }).then(
        (values) => {
          events.push(`${caller}=${values.map((value) => String(value?.text)).join('+')}`);
          held[caller] = values[0];
        },
        (error) => events.push(`${caller}!${error?.name}`),
      );
    },
    cancel: (caller) => controllerOf(caller).abort({ name: 'cancelled' }),
    wait: (ms) => clock.pass(Number(ms)),
    answer: (number, ...pairs) =>
      settle(number).resolve(new Map(pairs.map((pair) => pair.split('=')).map(([key, text]) => [key, valueOf(text)]))),
    fail: (number, kind, pause) => settle(number).reject(errorOf(kind, pause)),
    throw(kind) {
      settle(requests.length);
      throw errorOf(kind);
    },
    put: (key, text) => void loader.put(keyOf(key), (held.put = valueOf(text))),
    invalidate: (key) => void loader.invalidate(keyOf(key)),
    close: () => void loader.close().then(() => events.push('closed')),
    edit: (holder) => Object.assign(held[holder], { text: 'edited' }),
    'on-send': (...action) => (onSend = action),
    'on-abort': (number, ...action) => requests[number - 1].signal.addEventListener('abort', () => act(action)),
    leaks() {
      if (clock.timers.size > 0) events.push('a timer is left');
      if (Object.values(controllers).some(({ signal }) => getEventListeners(signal, 'abort').length > 0))
        events.push('a listener is left');
    },
  };
  const act = ([verb, ...words]) => verbs[verb](...words);

  const seen = [];
  for (const action of actions) {
    events = [];
    try {
      await act(action.split(' '));
      await clock.pass(0);
    } catch (error) {
      return [...seen, [`threw ${error}`]];
    }
    seen.push(events);
  }
  return seen;
}
