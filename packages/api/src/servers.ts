// The two HTTP servers: the scheduler of a fleet, and the dashboard by itself.

import { assertPricesKnown } from '@evalfarm/models';
import { Store } from '@evalfarm/results';
import { Scheduler, surveyFarm } from '@evalfarm/scheduler';
import { createLogger, DEFAULT_PREFIX, describeRedis } from '@evalfarm/shared';
import { checkOptions } from './check-options.ts';
import { DEFAULT_LISTEN, DEFAULT_STORE, DEFAULT_VIEW_LISTEN } from './defaults.ts';
import { ServiceNotifier } from './notify/service-notifier.ts';
import { type FolderOptions, type LogOptions, patienceMsOf, storeFolderOf, webhookUrlOf } from './options.ts';
import { currentUser } from './provenance.ts';

export interface ServerOptions extends FolderOptions, LogOptions {
  /** HOST:PORT. Any address other than loopback needs a token. */
  listen?: string;
  /** Default: EVALFARM_TOKEN. */
  token?: string;
}

export interface DashboardOptions extends ServerOptions {
  /** Whether verdicts can be overridden through it. Default: only if it has no token, since a token is given to viewers. */
  overrides?: boolean;
}

export interface SchedulerOptions extends ServerOptions {
  redis: string;
  prefix?: string;
  /** A webhook's URL, which gets the ends, pauses and spent budgets of all runs. */
  notify?: string;
}

export interface RunningServer {
  url: string;
  /**
   * Settles when the server has stopped.
   * It rejects if a failure stopped it, such as a store that cannot be written.
   */
  closed: Promise<void>;
  stop(): Promise<void>;
}

/** Runs a server. It calls `listening` once it is up, and shuts down when the promise from `listening` resolves. */
type Serve = (listening: (url: string) => Promise<void>) => Promise<void>;

/** Starts a scheduler, which sees submitted runs through to their end, and serves the HTTP API and the dashboard. */
export async function startScheduler(options: SchedulerOptions): Promise<RunningServer> {
  checkOptions('startScheduler', options, 'redis');
  const { redis: url, prefix = DEFAULT_PREFIX, listen = DEFAULT_LISTEN, onLog = () => {} } = options;
  return start(async (listening) => {
    const { SchedulerService, HttpApp, parseEndpoint, serveHttp } = await loadHttp();
    const endpoint = parseEndpoint(listen, options.token ?? process.env.EVALFARM_TOKEN);
    const redis = describeRedis(url);
    const webhookUrl = webhookUrlOf(options);
    const log = createLogger('info', onLog);
    using store = Store.create(storeFolderOf(options));
    using _lock = store.locks.lockFarm();
    await using scheduler = await Scheduler.open(store, { url, prefix }, (message) => log.warn(message));
    await using notifier = new ServiceNotifier(store, webhookUrl, log);
    const service = new SchedulerService(store, scheduler, log, notifier, {
      assertPrices: assertPricesKnown,
      surveyor: (survey) => surveyFarm({ url, prefix }, survey),
    });
    await using app = new HttpApp(store, onLog, {
      service,
      store: null,
      takesOverrides: true,
      needsToken: endpoint.token !== undefined,
      patienceMs: patienceMsOf({}),
    });
    using _runLocks = service;
    const { metrics } = service;
    using server = await serveHttp(endpoint, {
      log,
      metrics,
      routes: app.routes,
      unhealthyReason: () => service.unhealthyReason(),
    });
    log.info({ store: store.folder, redis, prefix }, 'scheduling');
    // Stopping in the middle of a step is as safe as being killed there: the next scheduler carries on from the store.
    await Promise.race([service.serve(), listening(server.url)]);
    log.info('stopping; the workers go on with what is enqueued');
  });
}

/** Serves the dashboard for a store on this machine. Nothing but overrides can be changed through it. */
export async function startDashboard(options: DashboardOptions = {}): Promise<RunningServer> {
  checkOptions('startDashboard', options);
  const { store: named = DEFAULT_STORE, listen = DEFAULT_VIEW_LISTEN, onLog = () => {} } = options;
  return start(async (listening) => {
    const { HttpApp, parseEndpoint, serveHttp } = await loadHttp();
    const endpoint = parseEndpoint(listen, options.token ?? process.env.EVALFARM_TOKEN);
    const folder = storeFolderOf(options);
    // The default store is created, so that the dashboard works before the first run.
    // Any other store must exist, since a missing one is more likely a typo.
    using store = named === DEFAULT_STORE && !Store.exists(folder) ? Store.create(folder) : Store.open(folder);
    const needsToken = endpoint.token !== undefined;
    await using app = new HttpApp(store, onLog, {
      store: named === DEFAULT_STORE ? null : named,
      takesOverrides: (options.overrides ?? !needsToken) === true && !store.locks.isReadOnly,
      needsToken,
      user: needsToken ? undefined : currentUser(),
    });
    using server = await serveHttp(endpoint, { log: createLogger('warn', onLog), routes: app.routes });
    await listening(server.url);
  });
}

/** Loads the HTTP code on demand. Most callers of the API start no server, and start sooner without it. */
async function loadHttp(): Promise<
  typeof import('@evalfarm/scheduler/service') & typeof import('@evalfarm/shared/http')
> {
  return { ...(await import('@evalfarm/scheduler/service')), ...(await import('@evalfarm/shared/http')) };
}

/** Resolves once the server listens, and rejects if it fails before that. */
function start(serve: Serve): Promise<RunningServer> {
  return new Promise((started, failed) => {
    const closed: Promise<void> = serve(
      (url) =>
        new Promise((stopServing) => {
          const stop = (): Promise<void> => {
            stopServing();
            return closed;
          };
          started({ url, closed, stop });
        }),
    );
    closed.catch(failed);
  });
}
