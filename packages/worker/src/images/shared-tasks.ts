import { setMaxListeners } from 'node:events';
import { Fault, unlessAborted } from '@evalfarm/shared';

/** Failures are kept this long, so that a broken install script is not run again for every trial that needs it. */
const KEEP_FAILURE_MS = 60_000;

interface Task {
  starter: AbortSignal;
  holders: Set<AbortSignal>;
  abort: AbortController;
  state: 'running' | 'done' | 'failed';
  result: Promise<unknown>;
}

/** Work may read its files through the holder that started it, and fail when that stops. The others start it anew. */
function wasCutByStarter({ starter }: Task, error: unknown): boolean {
  return starter.aborted && error === starter.reason;
}

/** Does each piece of work once, however many ask for it at the same time, and stops it when none of them wants it. */
export class SharedTasks {
  private readonly tasks = new Map<string, Task>();

  /**
   * The caller uses the result until `holder` aborts. The signal that `work` gets aborts when the last holder has
   * left, even if the work is done by then, and the next holder starts it anew.
   */
  async use<T>(key: string, holder: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    holder.throwIfAborted();
    const task = this.tasks.get(key) ?? this.start(key, holder, work);
    if (!task.holders.has(holder)) {
      task.holders.add(holder);
      holder.addEventListener('abort', () => this.leave(key, task, holder), { once: true });
    }
    return unlessAborted(task.result as Promise<T>, holder).catch((error) => {
      if (!wasCutByStarter(task, error)) throw error;
      return this.use(key, holder, work);
    });
  }

  /** Makes the next holder start the work anew, unless it is running. Without a key, does so for every task. */
  forget(key?: string): void {
    for (const [one, { state }] of this.tasks) if (state !== 'running' && (key ?? one) === one) this.tasks.delete(one);
  }

  private start(key: string, starter: AbortSignal, work: (signal: AbortSignal) => Promise<unknown>): Task {
    const abort = new AbortController();
    setMaxListeners(0, abort.signal);
    const task: Task = { starter, holders: new Set(), abort, state: 'running', result: work(abort.signal) };
    task.result.then(
      () => {
        task.state = 'done';
      },
      (error) => {
        task.state = 'failed';
        if (wasCutByStarter(task, error) || (error instanceof Fault && error.retryable)) this.remove(key, task);
        else setTimeout(() => this.remove(key, task), KEEP_FAILURE_MS).unref();
      },
    );
    this.tasks.set(key, task);
    return task;
  }

  private leave(key: string, task: Task, holder: AbortSignal): void {
    task.holders.delete(holder);
    if (task.holders.size > 0) return;
    if (task.state !== 'failed') this.remove(key, task);
    task.abort.abort();
  }

  private remove(key: string, task: Task): void {
    if (this.tasks.get(key) === task) this.tasks.delete(key);
  }
}
