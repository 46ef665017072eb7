// The routes that find trials: by a text, by why they failed, or to read beside another. The HTTP API has the first two too.
import { parseInput } from '@evalfarm/shared';
import { type Context, Hono } from 'hono';
import { failuresByCause, failuresQuerySchema } from '../search/failures.ts';
import { assertKnownChoices, searchQuerySchema, searchSlice } from '../search/search.ts';
import type { Store } from '../store/store.ts';
import { siblingList } from './siblings.ts';

function queryOf({ req }: Context): object {
  const { text, run, allRuns, outcome, check, search, after, limit, offset } = req.query();
  const { suite, tag, test, target, agent, model, in: places } = req.queries();
  assertKnownChoices({ in: places, outcome });
  return {
    ...{ text, run: req.param('run') ?? run, outcome, check, after, testPart: search, in: places },
    ...{ suites: suite, tags: tag, tests: test, targetNames: target, agents: agent, models: model },
    allRuns: allRuns === 'true',
    limit: limit && Number(limit),
    offset: offset && Number(offset),
  };
}

export function searchRoutes(store: Store): Hono {
  return new Hono()
    .get('/search', async (c) =>
      c.json(await searchSlice(store, parseInput(searchQuerySchema, queryOf(c), 'the search'))),
    )
    .get('/runs/:run/failures', (c) =>
      c.json(failuresByCause(store, parseInput(failuresQuerySchema, queryOf(c), 'the address'))),
    )
    .get('/trials/:trial/siblings', (c) => c.json(siblingList(store, c.req.param('trial'))));
}
