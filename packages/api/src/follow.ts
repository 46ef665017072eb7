import { setTimeout as sleep } from 'node:timers/promises';
import type { Results, TrialDetail } from '@evalfarm/results';
import { ServerDown } from '@evalfarm/scheduler';
import { UserError } from '@evalfarm/shared';
import { checkOptions } from './check-options.ts';
import { openResults } from './open-results.ts';
import type { MessageOptions, SourceOptions } from './options.ts';

export interface FollowOptions extends SourceOptions, MessageOptions {
  /** Ends the following. The trial goes on. */
  signal?: AbortSignal;
}

const POLL_MS = 400;
/** A long trace is asked for less often, so that following it does not keep a scheduler from its work. */
const PAUSE_PER_READ = 4;

/** Yields the trial as `show` gives it: at once, and then whenever it has changed, until it is no longer `inProgress`. */
export async function* follow(trial: string | number, options: FollowOptions = {}): AsyncGenerator<TrialDetail> {
  checkOptions('follow', options);
  using results = openResults(options);
  const first = await results.trial(String(trial));
  if (first.inProgress === undefined && first.status === 'pending')
    throw new UserError(`--follow: the scheduler at ${options.server} is too old to have live traces. Upgrade it.`);
  yield first;
  yield* changesAfter(results, first, options);
}

/** Keeps asking while a server does not answer, since one that restarts carries on with the run. */
export async function* changesAfter(
  results: Results,
  first: TrialDetail,
  { signal, onMessage }: FollowOptions,
): AsyncGenerator<TrialDetail> {
  let [last, readMs, isDown] = [first, 0, false];
  while (last.inProgress) {
    await sleep(Math.max(POLL_MS, PAUSE_PER_READ * readMs), undefined, { signal }).catch(() => {});
    if (signal?.aborted) return;
    const askedAt = performance.now();
    try {
      const changes = await readChanges(results, last);
      [readMs, isDown] = [performance.now() - askedAt, false];
      for (last of changes) yield last;
    } catch (error) {
      if (!(error instanceof ServerDown)) throw error;
      if (!isDown) onMessage?.(`${error.message} Waiting for it.`);
      isDown = true;
    }
  }
}

/** An attempt that another has replaced since `last` comes first, so that its end is not missed. */
async function readChanges(results: Results, last: TrialDetail): Promise<TrialDetail[]> {
  const now = await results.trial(last.trial);
  if (JSON.stringify(now) === JSON.stringify(last)) return [];
  const changes = [now];
  for (let attempt = (now.shownAttempt ?? 0) - 1; attempt >= (last.shownAttempt ?? last.history.length + 1); attempt--)
    changes.unshift({ ...(await results.trial(last.trial, attempt)), inProgress: true });
  return changes;
}
