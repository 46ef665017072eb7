import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { asFault, Fault, formatDuration, messageOf } from '@evalfarm/shared';
import { isAgentsDoing } from '../blame.ts';
import { RelayError } from '../sandbox/relay-client.ts';
import { TestFault } from '../trial/control.ts';
import type { CheckLogger } from './check-log.ts';
import { failure } from './check-score.ts';
import type { CheckedContainer } from './grading-container.ts';
import { HangWatch } from './hang-watch.ts';
import type { CheckScore, FromThread, GradingRequest, SeenOutputs, ToThread } from './messages.ts';
import type { CheckThread } from './thread-pool.ts';

/** A check that keeps calling the container fails after this many times the timeout of one call. */
const CHECK_TIMEOUT_FACTOR = 10;
const MIN_HANG_MS = 5000;
const THREAD_START_MS = 120_000;
const HANG_POLL_MS = 500;

export interface CheckOutcome {
  scores: CheckScore[];
  seen?: SeenOutputs;
}

/** Runs one step's checks on a check thread, and serves the calls that they make to the container. */
export class CheckSession {
  /** Set once a check is given up on. Its code may still be running, so the session must run no more checks. */
  isAbandoned = false;
  private readonly port: MessagePort;
  private readonly hangWatch = new HangWatch();
  private hasStarted = false;

  constructor(
    private readonly thread: CheckThread,
    request: Omit<GradingRequest, 'port'>,
    private readonly container: CheckedContainer,
    private readonly timeoutMs: number,
  ) {
    const { port1, port2 } = new MessageChannel();
    this.port = port1;
    thread.worker.postMessage({ ...request, port: port2 } satisfies GradingRequest, [port2]);
  }

  /** Throws a TestFault if the check gives no verdict, and another Fault if the container or the worker fails. */
  async run(name: string, logger: CheckLogger): Promise<CheckOutcome> {
    using cleanUp = new Listeners();
    try {
      return await new Promise<CheckOutcome>((resolve, reject) =>
        this.startCheck(name, logger, cleanUp, resolve, reject),
      );
    } catch (error) {
      this.abandon();
      throw error;
    }
  }

  [Symbol.dispose](): void {
    this.port.close();
  }

  private startCheck(
    name: string,
    logger: CheckLogger,
    cleanUp: Listeners,
    resolve: (outcome: CheckOutcome) => void,
    reject: (fault: Fault) => void,
  ): void {
    const rejectAsBroken = (how: string): void => reject(new TestFault('check', `the check "${name}" ${how}`, false));
    let pendingCalls = 0;
    let longestCallMs = this.timeoutMs;
    const hangMs = Math.max(this.timeoutMs, MIN_HANG_MS);
    const stopwatch = this.container.stopwatch();
    this.hangWatch.restart();
    const hangTimer = setInterval(() => {
      // A check counts as hung only when it is not waiting for a call to the container.
      if (pendingCalls > 0 || this.hangWatch.elapsedMs < (this.hasStarted ? hangMs : THREAD_START_MS)) return;
      if (this.hasStarted) rejectAsBroken(`hung in its own code for ${formatDuration(hangMs)}`);
      else reject(new Fault('worker', 'a thread for the checks did not start', true));
    }, HANG_POLL_MS);
    cleanUp.add(() => clearInterval(hangTimer));

    cleanUp.listen(this.thread.worker, 'error', (error: NodeJS.ErrnoException) =>
      error?.code === 'ERR_WORKER_INIT_FAILED'
        ? reject(asFault(error, 'worker', 'a thread for the checks did not start'))
        : rejectAsBroken(`crashed its thread: ${messageOf(error)}`),
    );
    cleanUp.listen(this.thread.worker, 'exit', () => rejectAsBroken('ended its thread'));
    cleanUp.listen(this.port, 'message', async (message: FromThread) => {
      if (message.type === 'started') return this.onStarted(message.schedstat);
      if (message.type === 'scored') {
        // A timer that throws or spins later would break a check of another trial.
        if (message.leftTimers) this.thread.reusable = false;
        return resolve(message);
      }
      if (message.type === 'broken') return rejectAsBroken(message.message);
      const { id, method, args } = message;
      longestCallMs = Math.max(longestCallMs, Number((args[1] as { timeoutMs?: number })?.timeoutMs) || 0);
      const limitMs = CHECK_TIMEOUT_FACTOR * longestCallMs;
      pendingCalls++;
      try {
        if (stopwatch.wallMs > limitMs && (await stopwatch.remainingMs(limitMs)) === 0) {
          this.abandon();
          return resolve({ scores: [failure(`still waiting for the program after ${formatDuration(limitMs)}`)] });
        }
        const value = await (this.container[method] as (...args: unknown[]) => unknown)(...args);
        logger.addCall(method, args, value);
        this.send({ type: 'reply', id, value });
      } catch (error) {
        // These are not passed to the check, which would turn them into a zero for the agent.
        if (error instanceof Fault || (error instanceof RelayError && !isAgentsDoing(error)))
          reject(asFault(error, 'sandbox', `a check's call of ${method} failed`));
        else this.send({ type: 'reply', id, error: messageOf(error) });
      }
      pendingCalls--;
      this.hangWatch.restart();
    });
    this.send({ type: 'check', name });
  }

  private onStarted(schedstat: string | undefined): void {
    this.hasStarted = true;
    this.hangWatch.watchThread(schedstat);
  }

  private abandon(): void {
    this.isAbandoned = true;
    this.thread.reusable = false;
  }

  private send(message: ToThread): void {
    this.port.postMessage(message);
  }
}

class Listeners {
  private readonly undo: (() => void)[] = [];

  add(undo: () => void): void {
    this.undo.push(undo);
  }

  listen<Value>(
    emitter: Record<'on' | 'off', (event: string, listener: (value: Value) => unknown) => unknown>,
    event: string,
    listener: (value: Value) => unknown,
  ): void {
    emitter.on(event, listener);
    this.add(() => emitter.off(event, listener));
  }

  [Symbol.dispose](): void {
    for (const undo of this.undo) undo();
  }
}
