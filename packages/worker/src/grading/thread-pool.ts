import { Worker } from 'node:worker_threads';
import { bundlePath } from '@evalfarm/shared';
import pLimit from 'p-limit';
import type { CheckCode } from './messages.ts';

const MAX_THREADS = 48;
const MAX_IDLE = 8;
/** A thread costs as much to start as many quick gradings, so one is started only when none has come free for this long. */
const WAIT_FOR_FREE_MS = 50;
/** Node never unloads a module, so a thread is replaced once it has loaded this much code. */
const MAX_LOADED_CHARS = 4_000_000;
const MIN_LOAD_CHARS = 20_000;

export interface CheckThread {
  worker: Worker;
  loadedChars: number;
  /** The hashes of the modules that it has kept. */
  keptCode: Set<string>;
  /** False once the thread has died, or an abandoned check may still be running in it. */
  reusable: boolean;
}

function newThread(): CheckThread {
  const options = {
    env: {},
    execArgv: [],
    stdout: true,
    stderr: true,
    resourceLimits: { maxOldGenerationSizeMb: 1024 },
  };
  const worker = new Worker(bundlePath('check-thread.js'), options);
  const thread = { worker, loadedChars: 0, keptCode: new Set<string>(), reusable: true };
  const retire = (): void => {
    thread.reusable = false;
  };
  worker.on('error', retire).on('exit', retire);
  worker.stdout.resume();
  worker.stderr.resume();
  return thread;
}

/** The code to send to this thread. It loads a module that `isStateless` only once, which saves most of a quick grading. */
export async function codeFor(
  thread: CheckThread,
  { hash, isStateless }: { hash: string; isStateless: boolean },
  read: () => Promise<string>,
): Promise<CheckCode> {
  const keptAs = isStateless ? hash : undefined;
  if (keptAs && thread.keptCode.has(keptAs)) return { keptAs };
  const text = await read();
  thread.loadedChars += Math.max(text.length, MIN_LOAD_CHARS);
  if (keptAs) thread.keptCode.add(keptAs);
  return { text, keptAs };
}

/** Threads for check functions. Each serves one grading at a time, so a check that hangs harms no other trial. */
export class CheckThreadPool {
  /** One thread is started in advance, so that the first grading does not wait for it. */
  private readonly idle: CheckThread[] = [newThread()];
  private readonly limit = pLimit(MAX_THREADS);
  /** The gradings that wait for a thread, in order. */
  private readonly waiting: ((thread: CheckThread) => void)[] = [];
  private startTimer: NodeJS.Timeout | undefined;

  use<T>(work: (thread: CheckThread) => Promise<T>): Promise<T> {
    return this.limit(async () => {
      const thread = await this.take();
      try {
        return await work(thread);
      } finally {
        if (thread.reusable && thread.loadedChars < MAX_LOADED_CHARS) this.offer(thread);
        else void thread.worker.terminate();
      }
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.idle.splice(0).map(({ worker }) => worker.terminate()));
  }

  private async take(): Promise<CheckThread> {
    for (let thread = this.idle.pop(); thread; thread = this.idle.pop()) if (thread.reusable) return thread;
    return new Promise((resolve) => {
      if (this.waiting.push(resolve) === 1) this.resetStartTimer();
    });
  }

  private offer(thread: CheckThread): void {
    const next = this.waiting.shift();
    this.resetStartTimer();
    if (next) next(thread);
    else if (this.idle.length < MAX_IDLE) this.idle.push(thread);
    else void thread.worker.terminate();
  }

  private resetStartTimer(): void {
    clearTimeout(this.startTimer);
    if (this.waiting.length > 0) this.startTimer = setTimeout(() => this.offer(newThread()), WAIT_FOR_FREE_MS);
  }
}
