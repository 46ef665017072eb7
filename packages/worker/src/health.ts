import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, withDeadline } from '@evalfarm/shared';
import type { WorkerHost } from './host.ts';
import { startDefaultSandbox } from './probe.ts';

const CHECK_EVERY_MS = 2000;
const PING_TIMEOUT_MS = 30_000;
const POLL_MS = 100;
/** Long enough for a restart of the engine. */
const MAX_WAIT_MS = 60_000;

/** Whether the engine can run containers. While it cannot, the worker takes no jobs. */
export class EngineHealth {
  /** Why the engine is unhealthy, or undefined while it is healthy. */
  problem: string | undefined;
  private checking: Promise<boolean> | undefined;

  constructor(private readonly host: WorkerHost) {
    void this.watch();
  }

  /** Starts a container from the default image, which tells an unhealthy engine from a broken test. */
  checkHealth(): Promise<boolean> {
    this.checking ??= startDefaultSandbox(this.host)
      .then(
        (sandbox) => this.setProblem(void sandbox.close()),
        (error) => this.setProblem(messageOf(error)),
      )
      .finally(() => {
        this.checking = undefined;
      });
    return this.checking;
  }

  /** Returns when the engine is healthy, or after a minute. */
  async waitUntilHealthy(signal: AbortSignal): Promise<void> {
    await this.checkHealth();
    const deadline = performance.now() + MAX_WAIT_MS;
    while (this.problem && performance.now() < deadline) await sleep(POLL_MS, null, { signal });
  }

  private async watch(): Promise<void> {
    const { engine, images, signal } = this.host;
    while (await sleep(CHECK_EVERY_MS, true, { ref: false, signal }).catch(() => false)) {
      if (this.problem) {
        // Images that failed to build or pull while the engine was unhealthy should be tried again.
        images.clearCache();
        await this.checkHealth();
        continue;
      }
      await withDeadline(engine.docker.ping(), PING_TIMEOUT_MS, () => new Error('no answer')).catch((error) =>
        this.setProblem(messageOf(error)),
      );
    }
  }

  private setProblem(problem: string | undefined): boolean {
    const { log, signal } = this.host;
    if (problem && !this.problem && !signal.aborted)
      log.warn(`the Docker engine is sick, so no trial is taken until it is well: ${problem}`);
    if (!problem && this.problem) log.warn('the Docker engine is well again');
    this.problem = problem;
    return !problem;
  }
}
