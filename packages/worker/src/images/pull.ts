import { setTimeout as sleep } from 'node:timers/promises';
import { awakeNow, Fault, formatDuration, type ImageTask, type Logger, messageOf, timerMs } from '@evalfarm/shared';
import { type Login, type LoginSearch, loginFor, registryOf } from '../docker-config/logins.ts';
import { type Engine, statusCodeOf } from '../sandbox/engine.ts';
import { progressEvents } from './progress.ts';

const STALL_MS = timerMs('pullStall', 120_000);
const FIRST_RETRY_MS = timerMs('pullRetry', 2000);
const MAX_RETRY_MS = 60 * FIRST_RETRY_MS;

/** Most images are made for this, and an engine on another CPU may be able to emulate it. */
const USUAL_PLATFORM = 'linux/amd64';

export const DISK_FULL = /no space left on device/i;

/** The engine gives a registry's failure only as text. `tries` is how often a pull is tried, and the first match counts. */
const FAILURES = [
  { kind: 'full', tries: 2, pattern: DISK_FULL },
  {
    kind: 'transient',
    tries: 14,
    pattern: /toomanyrequests|too many requests|rate limit|\b(status|code|HTTP):? 429\b/i,
  },
  {
    kind: 'platform',
    tries: 1,
    pattern: /no matching manifest|no match for platform|no image found in (manifest list|image index)/i,
  },
  {
    kind: 'missing',
    tries: 1,
    pattern: /not found|manifest unknown|name unknown|does not exist|\b(status|code):? 404\b/i,
  },
  {
    kind: 'denied',
    tries: 1,
    pattern: /denied|unauthorized|forbidden|no basic auth|authentication required|authorization failed/i,
  },
  {
    kind: 'transient',
    tries: 6,
    pattern:
      /\b(status|code|HTTP):? 5\d\d\b|\bEOF\b|timeout|timed out|deadline exceeded|no progress|connection (reset|refused)|broken pipe|unavailable|bad gateway|internal server error|temporary failure|misbehaving|unreachable|stream error|verification failed/i,
  },
] as const;
const OTHER_FAILURE = { kind: 'other', tries: 1 } as const;
const HINTS: Record<string, string> = {
  missing: 'its registry does not have it, or shows it only after a login. Check its name and tag',
  denied: 'its registry wants a login',
  platform: "its registry has no variant of it for the engine's CPU",
  full: "the engine's disk is full. Free some, or lower --image-cache",
};

export function classifyPullFailure(reason: string): { kind: string; tries: number } {
  // An image's name or URL may hold any of the words.
  const words = reason.replace(/\S*\/\S*/g, '');
  return FAILURES.find(({ pattern }) => pattern.test(words)) ?? OTHER_FAILURE;
}

export function isOffline(): boolean {
  return process.env.EVALFARM_OFFLINE === '1';
}

/** A failure that the engine reported, unlike one of the connection to the engine. */
class PullFailure extends Error {}

function describeLogin(image: string, { login, problem }: LoginSearch): string {
  const registry = registryOf(image);
  if (problem) return `The worker could not read its login for ${registry}: ${problem}`;
  return login
    ? `The worker sent its login for ${registry}`
    : `The worker has no login for ${registry}. If the image is private, run "docker login ${registry}" as the worker's user`;
}

/** Pulls images, and tries again with back-off after a transient failure. */
export class Puller {
  private anyProgressAt = 0;

  constructor(
    private readonly engine: Engine,
    private readonly log: Logger,
    private readonly freeDisk: () => Promise<void>,
  ) {}

  /** Keeps `task` up to date, for `status`. */
  async pull(task: ImageTask, signal: AbortSignal): Promise<void> {
    const name = task.image;
    if (isOffline()) throw new Error(`the engine has no image "${name}", and EVALFARM_OFFLINE=1 forbids pulling it`);
    let platform: string | undefined;
    for (let tried = 1; ; tried++) {
      // A helper's token may expire between tries.
      const search = await loginFor(registryOf(name), signal);
      try {
        return await this.pullOnce(task, { authconfig: search.login, platform }, signal);
      } catch (error) {
        if (!(error instanceof PullFailure)) throw error;
        const { kind, tries } = classifyPullFailure(error.message);
        if (kind === 'platform' && !platform && this.engine.info.platform !== USUAL_PLATFORM) {
          platform = USUAL_PLATFORM;
          continue;
        }
        if (tried >= tries && kind === 'transient')
          throw new Fault('sandbox', `its pull failed ${tried} times: ${error.message}`, true);
        if (tried >= tries)
          throw new Error(
            [HINTS[kind], ['missing', 'denied'].includes(kind) && describeLogin(name, search), error.message]
              .filter(Boolean)
              .join('.\n'),
          );
        if (kind === 'full') await this.freeDisk();
        // The jitter keeps a fleet's workers from coming back at the same moment.
        const delayMs = Math.round(Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** (tried - 1)) * (1 + Math.random() / 4));
        task.lastFailure = error.message;
        this.log.warn(`pulling the image ${name} again in ${formatDuration(delayMs)}: ${error.message}`);
        await sleep(delayMs, null, { signal });
      }
    }
  }

  private async pullOnce(
    task: ImageTask,
    { authconfig, platform }: { authconfig?: Login; platform?: string },
    signal: AbortSignal,
  ): Promise<void> {
    const layers = new Map<string, { status: string; bytes: number; totalBytes: number }>();
    const stalled = new AbortController();
    const abortSignal = AbortSignal.any([signal, stalled.signal]);
    let progressAt = awakeNow();
    const watch = setInterval(() => {
      // The engine downloads a few layers at a time, so one may be waiting behind those of other pulls.
      const isQueued = [...layers.values()].some(({ status }) => status === 'Waiting');
      if (awakeNow() - (isQueued ? this.anyProgressAt : progressAt) > STALL_MS) stalled.abort();
    }, STALL_MS / 10);
    try {
      // dockerode would repeat the options as a body. The engine never reads that, and so would not notice a hang-up.
      const progress = await this.engine.docker.pull(task.image, {
        authconfig,
        ...(platform && { platform }),
        abortSignal,
        _body: {},
      });
      for await (const event of progressEvents(progress, abortSignal)) {
        const { error, id = '', status = '', progressDetail: { current = 0, total = 0 } = {} } = event;
        if (error) throw new PullFailure(error);
        progressAt = this.anyProgressAt = awakeNow();
        const known = layers.get(id)?.totalBytes ?? 0;
        const isDownloading = status === 'Downloading';
        layers.set(id, { status, bytes: isDownloading ? current : known, totalBytes: isDownloading ? total : known });
        task.bytes = [...layers.values()].reduce((sum, { bytes }) => sum + bytes, 0);
        task.totalBytes = [...layers.values()].reduce((sum, { totalBytes }) => sum + totalBytes, 0);
        if (isDownloading) task.lastFailure = undefined;
      }
      abortSignal.throwIfAborted();
    } catch (error) {
      signal.throwIfAborted();
      if (stalled.signal.aborted) throw new PullFailure(`it made no progress for ${formatDuration(STALL_MS)}`);
      if (!statusCodeOf(error)) throw error;
      throw new PullFailure(
        messageOf(error)
          .replace(/^\(HTTP code \d+\) .*? - /, '')
          .trim(),
      );
    } finally {
      clearInterval(watch);
    }
  }
}
