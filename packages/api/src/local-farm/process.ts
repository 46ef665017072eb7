// The child process that runs a private Redis and a worker.
// When its parent exits, it removes what it started and exits too.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { createLogger, DEFAULT_PREFIX, loadConfig, messageOf } from '@evalfarm/shared';
import { FarmWorker, WorkerHost } from '@evalfarm/worker';
import type { FarmSettings, StartupReply } from './local-farm.ts';
import { type PrivateRedis, startPrivateRedis } from './redis.ts';

/** Stopping the worker has a time limit because handing jobs back needs Redis, which may be what died. */
const WORKER_STOP_TIMEOUT_MS = 3000;

// This process's stderr is a pipe to the parent, which passes each line to `onMessage`.
const log = createLogger('warn', (line) => process.stderr.write(`${line}\n`), 'message');
let host: WorkerHost | undefined;
let redis: PrivateRedis | undefined;
let worker: FarmWorker | undefined;
let shuttingDown: Promise<never> | undefined;

function send(message: StartupReply): void {
  process.send?.(message, () => {});
}

function shutDown(): Promise<never> {
  shuttingDown ??= (async () => {
    await Promise.race([worker?.stop().catch(() => {}), sleep(WORKER_STOP_TIMEOUT_MS)]);
    await redis?.stop();
    await host?.close().catch((error) => log.warn(`containers may be left on the engine: ${messageOf(error)}`));
    return process.exit();
  })();
  return shuttingDown;
}

async function start(): Promise<void> {
  const [settings] = (await once(process, 'message')) as [FarmSettings];
  const { workerId, slots, configFolder, imageCacheBytes, needsContainers } = settings;
  const config = loadConfig(configFolder);
  host = await WorkerHost.open(log, { id: workerId, imageCacheBytes: imageCacheBytes ?? config.imageCache });
  [redis] = await Promise.all([startPrivateRedis(host), needsContainers && host.prepare()]);
  void redis.exited.then(shutDown);
  if (shuttingDown) return;
  const address = { url: redis.socket, prefix: DEFAULT_PREFIX };
  worker = await FarmWorker.join({ farm: address, host, config, env: process.env, slots });
  send({ type: 'ready', address });
}

// Writes to stderr fail once the parent has exited.
process.stderr.on('error', () => {});
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, shutDown);
process.on('uncaughtException', (error) => {
  log.fatal({ err: error }, `the worker failed: ${error.stack}`);
  void shutDown();
});

if (process.connected) await start().catch((error) => send({ type: 'refused', message: messageOf(error) }));
else await shutDown();
