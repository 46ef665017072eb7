import { setAwakeTimeout } from './awake-clock.ts';

/** Settles as `work` does, unless that takes longer than `ms`. Time for which this process is frozen does not count. */
export async function withDeadline<T>(work: Promise<T>, ms: number, timeoutError: () => Error): Promise<T> {
  let cancel = (): void => {};
  const expiry = new Promise<never>((_, reject) => {
    cancel = setAwakeTimeout(() => reject(timeoutError()), ms);
  });
  try {
    return await Promise.race([work, expiry]);
  } finally {
    cancel();
  }
}

export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) onAbort();
    signal.addEventListener('abort', onAbort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  });
}

/** Aborts with `signal`, or after `ms`. Node 20 may collect an `AbortSignal.timeout` that only `any` refers to, which then never fires. */
export function orTimeout(signal: AbortSignal, ms: number): AbortSignal {
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(new DOMException('there was no answer in time', 'TimeoutError')), ms).unref();
  return AbortSignal.any([signal, timeout.signal]);
}
