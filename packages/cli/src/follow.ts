import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, type Run, type RunStatus, ServerDown } from '@evalfarm/scheduler';
import { EXIT } from './exit-codes.ts';
import { type Additions, printOutcome, type ReportOptions } from './outcome.ts';
import { onStopSignals } from './signals.ts';
import { Progress } from './view/progress.ts';
import { describeRun } from './view/report.ts';
import { printResult, tell } from './view/text.ts';

const LEAST_POLL_MS = 500;

/** Ends a command that has handed a run to a server: at once with --detach, or else when the run does. */
export async function follow(client: Client, run: Run, options: ReportOptions, additions: Additions): Promise<number> {
  const hint = (command: string): string => `evalfarm ${command} ${run.id} --server ${options.server}`;
  const hints = `To see how it goes: ${hint('status')}\nTo stop it: ${hint('cancel')}`;
  const first = await client.summary(run.id);
  if (options.detach) {
    printResult(options, first, () => `${describeRun(run, first.total)}\n${hints}`);
    return EXIT.ok;
  }

  tell(describeRun(run, first.total));
  {
    using progress = new Progress(run, first);
    using _signals = onStopSignals(() => {
      progress.say(`The run goes on at the server.\n${hints}`);
      process.exit(EXIT.unscored);
    });
    await untilOver(client, run.id, progress);
  }
  return printOutcome(client, run.id, options, additions);
}

/** A server that restarts goes on with the run, so it is waited for. */
async function untilOver(client: Client, run: string, progress: Progress): Promise<void> {
  for (let isDown = false; ; ) {
    const askedAt = performance.now();
    try {
      const status = (await client.status(run)) as RunStatus;
      if (isDown) progress.say('The scheduler answers again.');
      isDown = false;
      progress.onStatus(status);
      if (status.state !== 'running') return;
    } catch (error) {
      if (!(error instanceof ServerDown)) throw error;
      if (!isDown) progress.say(`${error.message} Waiting for it.`);
      isDown = true;
    }
    // A large run takes the scheduler longer to sum up, and is asked after less often.
    await sleep(Math.min(10_000, Math.max(LEAST_POLL_MS, 10 * (performance.now() - askedAt))));
  }
}
