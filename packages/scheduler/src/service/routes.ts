// The HTTP routes of the API and the dashboard. docs/fleet.md lists the API's, and client.ts calls them.
import { Readable } from 'node:stream';
import { BackgroundIndexer, cancelRun, findRun, type Store, StoreResults } from '@evalfarm/results';
import type { CommandSource } from '@evalfarm/results/views';
import { dashboardHtml, ViewThreadClient } from '@evalfarm/results/views/serve';
import { createLogger, hashOf, LATEST, MAX, MiB, parseInput, parseLabel, UserError } from '@evalfarm/shared';
import { type Context, Hono } from 'hono';
import * as z from 'zod';
import { backupRoute } from './backup-route.ts';
import { splitBlobs } from './blob-batch.ts';
import { overrideRoutes } from './override-routes.ts';
import { bodyOf, limitBody } from './request-body.ts';
import { hashSchema, rerunRequestSchema, resumeRequestSchema, submissionSchema } from './requests.ts';
import { runRoutes } from './run-routes.ts';
import type { SchedulerService } from './service.ts';
import { slowReply } from './slow-reply.ts';

/** More than the limit on a test's files, since tar adds a header for each file. */
const MAX_BLOB_BYTES = MAX.testFilesBytes + 32 * MiB;

/** These may read many trials, so the dashboard's thread answers them for the API too. */
const INDEXED_ROUTES = ['/api', '/api/view'].flatMap((base) => [`${base}/search`, `${base}/runs/:run/failures`]);

const count = z.string().transform(Number).pipe(z.int().positive());
const querySchema = z.object({
  attempt: count.optional(),
  k: z
    .string()
    .transform((text) => text.split(','))
    .pipe(z.array(count))
    .optional(),
  by: z.string().default('test'),
  format: z.string().default('jsonl'),
  traces: z.stringbool().optional(),
  target: count.optional(),
  repeat: count.optional(),
  limit: count.optional(),
  name: z.string().optional(),
  includeChanged: z.stringbool().optional(),
});

function queryOf(context: Context): z.output<typeof querySchema> {
  return parseInput(querySchema, context.req.query(), 'the query');
}

function runFilterOf(context: Context): z.output<typeof querySchema> & { labels: Record<string, string> } {
  return { ...queryOf(context), labels: Object.fromEntries((context.req.queries('label') ?? []).map(parseLabel)) };
}

function runOf(context: Context): string | undefined {
  const run = context.req.param('run');
  return run === LATEST ? undefined : run;
}

function gzipped(context: Context, archive: Uint8Array): Response {
  return context.body(archive as Uint8Array<ArrayBuffer>, 200, { 'content-type': 'application/gzip' });
}

/** The routes that need a running scheduler. */
function controlRoutes(service: SchedulerService): Hono {
  const { store } = service;
  return (
    new Hono()
      .put('/blobs/:hash', limitBody(MAX_BLOB_BYTES), async (c) => {
        const [hash, bytes] = [c.req.param('hash'), Buffer.from(await c.req.arrayBuffer())];
        if (hashOf(bytes) !== hash) throw new UserError('The blob does not have the SHA-256 that names it.');
        await service.uploads.add([bytes]);
        return c.json({ hash });
      })
      // These come before the limit on a request's size, which a bundle may exceed.
      .route('/', runRoutes(store))
      .post('*', limitBody(MAX.requestBytes))
      .route('/', backupRoute(store))
      .post('/blobs', async (c) => {
        const blobs = splitBlobs(Buffer.from(await c.req.arrayBuffer()));
        await service.uploads.add(blobs);
        return c.json({ blobs: blobs.length });
      })
      .post('/blobs/missing', async (c) =>
        c.json((await bodyOf(c, z.array(hashSchema))).filter((hash) => !store.hasBlob(hash))),
      )
      .post('/runs', async (c) => {
        const submission = await bodyOf(c, submissionSchema);
        // Reuse waits for the workers, which may wait for a registry or a model.
        const run = service.submit(submission);
        c.status(201);
        return submission.reuse ? slowReply(c, run) : c.json(await run);
      })
      .post('/reuse', async (c) => slowReply(c, service.previewReuse(await bodyOf(c, submissionSchema))))
      .post('/runs/:run/regrade', async (c) =>
        c.json(await service.regrade(runOf(c), await bodyOf(c, submissionSchema)), 201),
      )
      .post('/runs/:run/resume', async (c) =>
        c.json(await service.resume(runOf(c), await bodyOf(c, resumeRequestSchema))),
      )
      .post('/runs/:run/cancel', (c) => c.json({ cancelled: cancelRun(store, findRun(store, runOf(c)).id) }))
      .post('/trials/:trial/cancel', async (c) =>
        c.json(await new StoreResults(store).cancelTrial(c.req.param('trial'))),
      )
      .post('/trials/:trial/rerun', async (c) =>
        c.json(await service.rerun(c.req.param('trial'), await bodyOf(c, rerunRequestSchema))),
      )
      .get('/runs/:run/status', (c) => c.json(service.status(runOf(c))))
  );
}

/** The routes that only read the store. */
function readOnlyRoutes(results: StoreResults): Hono {
  const idOf = async (context: Context): Promise<string> => runOf(context) ?? (await results.run()).id;
  return new Hono()
    .get('/runs', async (c) => c.json(await results.runs(runFilterOf(c))))
    .get('/runs/:run/blobs', async (c) => c.json(await results.planBlobs(c.req.param('run'))))
    .get('/runs/:run/leaderboard', async (c) => c.json(await results.standings(runOf(c), runFilterOf(c))))
    .get('/runs/:run', async (c) => c.json(await results.run(runOf(c))))
    .get('/runs/:run/status', async (c) => c.json(await results.status(runOf(c))))
    .get('/runs/:run/summary', async (c) => c.json(await results.summary(await idOf(c), queryOf(c).k)))
    .get('/runs/:run/overrides', async (c) => c.json(await results.overrides(runOf(c))))
    .get('/runs/:run/problems', async (c) => c.json(await results.problems(await idOf(c))))
    .get('/runs/:run/breakdown', async (c) => c.json(await results.breakdown(await idOf(c), queryOf(c).by)))
    .get('/trend', async (c) => c.json(await results.trend(c.req.query('run'))))
    .get('/runs/:run/export', async (c) => {
      const query = queryOf(c);
      const text = Readable.from(await results.export(await idOf(c), query.format, query), { objectMode: false });
      return c.body(Readable.toWeb(text) as ReadableStream, 200, { 'content-type': 'application/octet-stream' });
    })
    .get('/trials/:trial', async (c) => c.json(await results.trial(c.req.param('trial'), queryOf(c).attempt)))
    .get('/trials/:trial/diff', async (c) => c.json(await results.diff(c.req.param('trial'), queryOf(c).attempt)))
    .get('/trials/:trial/workspace', async (c) =>
      gzipped(c, await results.workspace(c.req.param('trial'), queryOf(c).attempt)),
    )
    .get('/trials/:trial/inputs', async (c) =>
      c.json(await results.trialInputs(c.req.param('trial'), queryOf(c).attempt)),
    )
    .get('/blobs/:hash', async (c) => gzipped(c, await results.blob(c.req.param('hash'))))
    .get('/trials/:trial/starting-files', async (c) => gzipped(c, await results.startingFiles(c.req.param('trial'))));
}

/** Serves a store over HTTP, as the dashboard and the API. Without a `service`, it can change nothing but overrides. */
export class HttpApp {
  readonly routes = new Hono();
  private readonly views: ViewThreadClient;
  private readonly indexer: BackgroundIndexer;

  constructor(
    store: Store,
    onLog: (line: string) => void,
    { service, ...settings }: { service?: SchedulerService } & Omit<CommandSource, 'isScheduler'>,
  ) {
    const source: CommandSource = { isScheduler: service !== undefined, ...settings };
    this.views = new ViewThreadClient(store.folder, onLog);
    const log = createLogger('warn', onLog);
    this.indexer = new BackgroundIndexer(store, (message) => log.warn(message));
    if (source.takesOverrides) this.routes.route('/api', overrideRoutes(new StoreResults(store)));
    if (service) this.routes.route('/api', controlRoutes(service));
    // A scheduler starts the dashboard's thread only on first use, to save memory: nobody may ever open the dashboard.
    else this.views.start();
    this.routes
      .route('/api', readOnlyRoutes(new StoreResults(store)))
      .get('/', (context) => {
        this.views.start();
        return context.html([...dashboardHtml('evalfarm')].join(''));
      })
      .get('/api/view/source', (context) => context.json(source))
      .on('GET', INDEXED_ROUTES, async (context) => {
        const reply = await this.fromViews(
          context,
          context.req.url.replace(/\/api\/(?:view\/)?(?=search|runs\/)/, '/api/view/'),
        );
        this.indexer.catchUp();
        return reply;
      })
      .get('/api/view/*', (context) => this.fromViews(context, context.req.url));
  }

  private async fromViews(context: Context, url: string): Promise<Response> {
    const { status, body } = await this.views.request(url);
    return context.body(body, status, { 'content-type': 'application/json', 'cache-control': 'no-store' });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.views.stop(), this.indexer[Symbol.asyncDispose]()]);
  }
}
