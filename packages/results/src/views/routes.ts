import { type Context, Hono } from 'hono';
import * as z from 'zod';
import { trialRevision } from '../reports/trial-detail.ts';
import type { Store } from '../store/store.ts';
import { parseAddress } from './address.ts';
import { auditView } from './audit.ts';
import { changesSinceLastRun, comparisonView } from './comparison.ts';
import { failingChecks, filterSchema } from './filter.ts';
import { grid } from './grid.ts';
import { overridesView } from './overrides.ts';
import { overview, suspectChecks } from './overview.ts';
import { RunCache, type RunData } from './run-cache.ts';
import { RunList, runView } from './runs.ts';
import { testView } from './test.ts';
import { Trends } from './trends.ts';
import { trialView } from './trial.ts';
import { trialList } from './trials.ts';
import { workspaceDiff } from './workspace-diff.ts';

const count = z.string().transform(Number).pipe(z.int().positive());
const page = count.default(1);
const text = z.string().optional();
const querySchema = filterSchema.extend({
  page,
  attempt: count.optional(),
  sort: z.enum(['suite', 'score']).default('suite'),
  kind: text,
  label: text,
  timeZone: text,
});
const comparisonQuerySchema = z.object({
  a: z.string(),
  b: z.string(),
  targetA: text,
  targetB: text,
  page,
  tests: page,
});

/** The dashboard's API. Each route returns one view, with all statistics already computed. */
export function viewRoutes(store: Store): Hono {
  const cache = new RunCache(store);
  const [runs, trends] = [new RunList(cache), new Trends(cache)];
  const query = (c: Context): z.output<typeof querySchema> => parseAddress(querySchema, c.req.query());
  const data = (c: Context): RunData => cache.of(c.req.param('run') as string);
  return new Hono()
    .basePath('/api/view')
    .get('/runs', (c) => c.json(runs.view(query(c))))
    .get('/runs/:run', (c) => c.json(runView(data(c))))
    .get('/runs/:run/overview', (c) => c.json(overview(data(c))))
    .get('/runs/:run/suspect-checks', (c) => c.json(data(c).memo(suspectChecks)))
    .get('/runs/:run/overrides', (c) => c.json(overridesView(data(c), query(c).page)))
    .get('/runs/:run/changes', (c) => c.json(changesSinceLastRun(cache, data(c))))
    .get('/runs/:run/grid', (c) => c.json(grid(data(c), query(c))))
    .get('/runs/:run/failing-checks', (c) => c.json(failingChecks(data(c), query(c))))
    .get('/runs/:run/test', (c) =>
      c.json(testView(data(c), parseAddress(querySchema.required({ test: true }), c.req.query()))),
    )
    .get('/runs/:run/trials', (c) => c.json(trialList(data(c), query(c))))
    .get('/runs/:run/audit', (c) => c.json(auditView(data(c), query(c))))
    .get('/compare', async (c) =>
      c.json(await comparisonView(cache, parseAddress(comparisonQuerySchema, c.req.query()))),
    )
    .get('/trends', (c) => c.json(trends.view(c.req.queries('target') ?? [])))
    .get('/trends/tests', (c) => c.json(trends.tests(query(c).target ?? '', query(c).page)))
    .get('/trials/:trial', (c) => c.json(trialView(store, c.req.param('trial'), query(c))))
    .get('/trials/:trial/revision', (c) => c.json(trialRevision(store, c.req.param('trial'))))
    .get('/trials/:trial/diff', async (c) => c.json(await workspaceDiff(store, c.req.param('trial'), query(c))));
}
