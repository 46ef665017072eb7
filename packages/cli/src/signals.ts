const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Calls `listener` with the number of requests to stop so far. */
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
