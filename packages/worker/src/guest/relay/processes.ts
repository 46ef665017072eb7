import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pressure } from './protocol.ts';

function othersRemain(): boolean {
  return readdirSync('/proc').some((name) => /^\d+$/.test(name) && name !== '1' && Number(name) !== process.pid);
}

/** Ends everything in the container but init and the relay. One signal to -1 cannot be outrun by forking. */
export async function stopAllProcesses(): Promise<void> {
  while (othersRemain()) {
    try {
      process.kill(-1, 'SIGKILL');
    } catch {
      // The last of them went by itself.
    }
    await sleep(2);
  }
}

/** A counter of the container's cgroup, from whichever of the version 2 and version 1 files there is. */
function counter(key: string, ...files: string[]): number {
  const path = files.map((file) => `/sys/fs/cgroup/${file}`).find(existsSync);
  return path ? Number(new RegExp(`^${key} (\\d+)`, 'm').exec(readFileSync(path, 'utf8'))?.[1] ?? 0) : 0;
}

export function readPressure(): Pressure {
  return {
    oomKills: counter('oom_kill', 'memory.events', 'memory/memory.oom_control'),
    refusedForks: counter('max', 'pids.events', 'pids/pids.events'),
  };
}
