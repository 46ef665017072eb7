import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '@evalfarm/shared';
import Sqlite from 'better-sqlite3';
import { readOnlyError } from './read-only.ts';

const FARM_LOCK = 'farm';
/** Outside the folder of the other locks, where any name could be a run's. */
const REMOVALS_LOCK = '../removals.lock';
const INDEXING_LOCK = '../indexing.lock';
const REMOVALS_POLL_MS = 100;
/** `isRunLocked` and `isFarmLocked` take a lock for a moment to test it. This is long enough to wait for them. */
const LOCK_TIMEOUT_MS = 500;

/** File locks that let only one process at a time schedule a run, or a store's whole farm. */
export class Locks {
  constructor(
    private readonly folder: string,
    readonly isReadOnly: boolean,
  ) {}

  /** Keeps a second process from scheduling the run. */
  lockRun(run: string): Disposable {
    return this.lock(run, `Another evalfarm is working on run ${run}. Wait for it, or stop it first.`);
  }

  /** Keeps a second process from collecting into this store from a shared Redis. */
  lockFarm(): Disposable {
    const advice = 'To send it more runs, let that be "evalfarm scheduler", and use --server in place of --redis.';
    return this.lock(FARM_LOCK, `Another evalfarm already schedules for the store ${this.folder}. ${advice}`);
  }

  /** Undefined if another holds the run's lock. */
  tryLockRun(run: string): Disposable | undefined {
    return this.tryLock(run, LOCK_TIMEOUT_MS);
  }

  /** Waits until no other `gc` or `delete` works on the store. */
  async lockRemovals(): Promise<Disposable> {
    for (;;) {
      const lock = this.tryLock(REMOVALS_LOCK, 0);
      if (lock) return lock;
      await sleep(REMOVALS_POLL_MS);
    }
  }

  /** Undefined if the store is read-only, or another process is writing its search index. */
  tryLockIndexing(): Disposable | undefined {
    return this.isReadOnly ? undefined : this.tryLock(INDEXING_LOCK, 0);
  }

  /** Deletes the lock file of a run that was pruned. */
  remove(run: string): void {
    rmSync(join(this.folder, 'locks', run), { force: true });
  }

  isRunLocked(run: string): boolean {
    return this.isLocked(run);
  }

  isFarmLocked(): boolean {
    return this.isLocked(FARM_LOCK);
  }

  private isLocked(name: string): boolean {
    if (!this.isReadOnly) {
      using taken = this.tryLock(name, 0);
      return !taken;
    }
    const file = join(this.folder, 'locks', name);
    if (!existsSync(file)) return false;
    // A held lock keeps readers out too.
    const lock = new Sqlite(file, { readonly: true, timeout: 0 });
    try {
      lock.pragma('schema_version');
      return false;
    } catch (error) {
      if (isBusy(error)) return true;
      throw error;
    } finally {
      lock.close();
    }
  }

  private lock(name: string, busyMessage: string): Disposable {
    const lock = this.tryLock(name, LOCK_TIMEOUT_MS);
    if (!lock) throw new UserError(busyMessage);
    return lock;
  }

  /** Uses SQLite's file lock, which the operating system releases however its holder dies. */
  private tryLock(name: string, timeoutMs: number): Disposable | undefined {
    if (this.isReadOnly) throw readOnlyError(this.folder);
    mkdirSync(join(this.folder, 'locks'), { recursive: true });
    const lock = new Sqlite(join(this.folder, 'locks', name), { timeout: timeoutMs });
    try {
      lock.pragma('journal_mode = MEMORY');
      lock.exec('BEGIN EXCLUSIVE');
      return { [Symbol.dispose]: () => void lock.close() };
    } catch (error) {
      lock.close();
      if (isBusy(error)) return undefined;
      throw error;
    }
  }
}

function isBusy(error: unknown): boolean {
  return (error as { code?: string }).code === 'SQLITE_BUSY';
}
