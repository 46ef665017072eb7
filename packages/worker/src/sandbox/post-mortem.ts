import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import Docker from 'dockerode';

/** How the worker lost touch with a container's relay. */
export type Symptom = 'exited' | 'silent' | 'garbled';

/** What the engine knows about such a container. */
export interface PostMortem {
  symptom: Symptom;
  exitCode: number;
  wasPaused?: boolean;
  isOutOfMemory?: boolean;
  isOutOfProcesses?: boolean;
  /** The relay was sent SIGSTOP. */
  isRelayStopped?: boolean;
  wasSignalledByEngine?: boolean;
}

const ENGINE_TIMEOUT_MS = 60_000;
const CLEAN_UP_POLL_MS = 100;
/** A container that uses this share of a limit counts as having reached it. */
const NEARLY_ALL = 0.9;

/** Asks the engine what became of a container, and leaves it stopped. Throws if the engine cannot tell. */
export async function examine(container: Docker.Container, symptom: Symptom): Promise<PostMortem> {
  const abortSignal = AbortSignal.timeout(ENGINE_TIMEOUT_MS);
  const { Paused, Running } = (await container.inspect({ abortSignal })).State;
  if (Paused) return { symptom, exitCode: 0, wasPaused: true };
  const whileAlive = symptom === 'silent' && Running ? await examineRunning(container, abortSignal) : {};
  if (symptom !== 'exited') await container.kill({ abortSignal }).catch(() => {});
  await container.wait({ abortSignal });
  await untilCleanedUp(container, abortSignal);
  const { State } = await container.inspect({ abortSignal });
  const wasKilled = symptom === 'exited' && State.ExitCode > 128;
  return {
    ...whileAlive,
    symptom,
    exitCode: State.ExitCode,
    // The flag may be left from an earlier process, so it counts only for a relay that was killed itself.
    isOutOfMemory: wasKilled ? State.OOMKilled : whileAlive.isOutOfMemory,
    wasSignalledByEngine: wasKilled && (await wasSignalled(container, State, abortSignal)),
  };
}

/**
 * Podman unmounts a container a moment after it reports the exit, and a read of its files that is under way then ends
 * early, with no error. Only Podman's own API tells that moment, and Docker refuses the request.
 */
async function untilCleanedUp({ modem, id }: Docker.Container, abortSignal: AbortSignal): Promise<void> {
  const request = {
    path: `/v4.0.0/libpod/containers/${id}/json`,
    method: 'GET',
    statusCodes: { 200: true },
    abortSignal,
  };
  const readStatus = (): Promise<string | undefined> =>
    new Promise((resolve) => {
      modem.dial({ ...request }, (_error: unknown, found?: Docker.ContainerInspectInfo) =>
        resolve(found?.State?.Status),
      );
    });
  while (['stopping', 'stopped'].includes((await readStatus()) ?? ''))
    await sleep(CLEAN_UP_POLL_MS, null, { signal: abortSignal });
}

async function examineRunning(container: Docker.Container, abortSignal: AbortSignal): Promise<Partial<PostMortem>> {
  const options = { stream: false, abortSignal } as const;
  const [{ memory_stats: memory, pids_stats: pids }, { Processes }] = await Promise.all([
    container.stats(options),
    container.top({ ps_args: '-o pid,stat,args', abortSignal }) as Promise<{ Processes: string[][] }>,
  ]);
  // The kernel can free cached files, so they do not count. The names are those of cgroup v2, then v1.
  const { anon, rss = 0, shmem = 0 } = (memory.stats ?? {}) as Partial<Record<string, number>>;
  return {
    isOutOfMemory: (anon ?? rss) + shmem >= NEARLY_ALL * memory.limit,
    isOutOfProcesses: (pids?.current ?? 0) >= NEARLY_ALL * (pids?.limit ?? Number.POSITIVE_INFINITY),
    isRelayStopped: Processes.some(
      ([, state = '', command = '']) => /^t/i.test(state) && command.includes('relay.cjs'),
    ),
  };
}

/**
 * Whether the engine sent the container a signal, as for "docker stop" or its own shutdown. The engine logs that a
 * moment after it sends the signal, so the search runs a second past the exit.
 */
export async function wasSignalled(
  container: Docker.Container,
  { StartedAt, FinishedAt }: Docker.ContainerInspectInfo['State'],
  abortSignal: AbortSignal,
): Promise<boolean> {
  const [since, until] = [Date.parse(StartedAt) / 1000, Date.parse(FinishedAt) / 1000 + 1];
  const filters = { container: [container.id], event: ['kill' as const] };
  const events = await new Docker({ modem: container.modem } as Docker.DockerOptions).getEvents({
    since,
    until,
    filters,
    abortSignal,
  });
  return (await text(events)).trim() !== '';
}
