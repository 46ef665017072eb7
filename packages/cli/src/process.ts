// Signal handling, heap settings and logging for the CLI's process. The API leaves all of these to its caller.
import { setFlagsFromString } from 'node:v8';
import { EXIT } from '@evalfarm/api/defaults';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Calls `listener` on each stop signal, with the number of such signals so far. */
export function onStopSignals(listener: (count: number) => void): Disposable {
  let count = 0;
  const counting = (): void => listener(++count);
  for (const name of STOP_SIGNALS) process.on(name, counting);
  return {
    [Symbol.dispose]() {
      for (const name of STOP_SIGNALS) process.off(name, counting);
    },
  };
}

/** Turns a stop signal into a normal exit, so that ai-eval's exit handler can remove its copies of the project. */
export function exitOnStopSignals(): Disposable {
  return onStopSignals(() => process.exit(EXIT.unscored));
}

/** The first signal lets a command remove its unfinished file, and a second one ends the process. */
export function abortOnStopSignals(): Disposable & { signal: AbortSignal } {
  const stop = new AbortController();
  const listening = onStopSignals((count) => (count > 1 ? process.exit(EXIT.badInput) : stop.abort()));
  return { ...listening, signal: stop.signal };
}

export function untilStopSignal(): Promise<void> {
  return new Promise((resolve) => onStopSignals(() => resolve()));
}

/**
 * For long-running processes. Where memory is plentiful, V8 lets the heap grow to four times the live data before it
 * collects, so the peak would be mostly garbage. This allows 1.5 times, and sets no upper limit.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=50');
}

/**
 * Batches one tick's log lines into one write. pino's own buffering is not used, since it hangs at exit if stderr is
 * closed.
 */
export function writeLog(line: string): void {
  if (!process.stderr.writableCorked) {
    process.stderr.cork();
    queueMicrotask(() => process.stderr.uncork());
  }
  process.stderr.write(`${line}\n`);
}
