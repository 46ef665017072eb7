export const defaults = {
  /** The loader takes all its time and timers from here. */
  clock: {
    now: () => performance.now(),
    setTimeout: (callback, ms) => setTimeout(callback, ms),
    clearTimeout: (timer) => clearTimeout(timer),
  },
  windowMs: 10,
  maxBatch: 3,
  maxRequests: 2,
  timeoutMs: 1000,
  attempts: 3,
  backoffMs: 100,
  freshMs: 5000,
  staleMs: 5000,
  maxEntries: 100,
};
