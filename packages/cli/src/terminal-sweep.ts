import { type Run, type Store, summarize } from '@evalfarm/scheduler';
import { EXIT } from './exit-codes.ts';
import { onStopSignals } from './signals.ts';
import type { Sweep } from './sweep.ts';
import { Progress } from './view/progress.ts';
import { describeRun } from './view/report.ts';
import { tell } from './view/text.ts';

/** Shows a run's progress until it has no pending trial, or until Ctrl-C. */
export async function finishInTerminal(sweep: Sweep, store: Store, run: Run): Promise<void> {
  const before = summarize(store, run);
  tell(describeRun(run, before.total));
  using progress = new Progress(run, before);
  const stop = new AbortController();
  using _signals = onStopSignals((count) => {
    if (count > 1) process.exit(EXIT.unscored);
    progress.say('Stopping. Finished trials are kept. Press Ctrl-C again to leave at once.');
    stop.abort();
  });
  await sweep.finish(store, run, progress, stop.signal);
}
