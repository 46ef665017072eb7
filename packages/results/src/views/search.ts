// The routes that find trials: by a text, by why they failed, or to read beside another. The HTTP API has the first two too.
import { parseInput } from '@evalfarm/shared';
import { type Context, Hono } from 'hono';
import { findAttempt } from '../reports/trial-detail.ts';
import { trialRecord } from '../reports/trial-record.ts';
import { failuresByCause, failuresQuerySchema } from '../search/failures.ts';
import { assertKnownChoices, searchQuerySchema, searchSlice } from '../search/search.ts';
import { findRun } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { findTrial, siblingsOf } from '../store/trials.ts';
import { type TrialListItem, trialListItem } from './trials.ts';

const MAX_SIBLINGS = 200;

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

/** The trials that can be read beside this one. The first is the default. */
function siblingList(store: Store, id: string): TrialListItem[] {
  const { trial } = findAttempt(store, id);
  const run = findRun(store, trial.run);
  return siblingsOf(store, trial, MAX_SIBLINGS).map((one) => trialListItem(trialRecord(run, findTrial(store, one))));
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
