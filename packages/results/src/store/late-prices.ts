// Costs for calls whose model had no price when they were made, from their stored tokens.
import { isDeepStrictEqual } from 'node:util';
import { costAt, type LatePrices, type Price } from '@evalfarm/shared';
import { sweepOf } from './lineage.ts';
import { patchOrigin } from './run-names.ts';
import { outlineOf } from './run-totals.ts';
import { inBackground, type Steps } from './steps.ts';
import type { Store } from './store.ts';
import { IS_IN_PAGE, trialPageStarts } from './trial-pages.ts';

const IS_UNKNOWN = '(t.cost_usd IS NULL OR t.judge_cost_usd IS NULL)';

const LATE_CALLS = `
  SELECT t.id AS trial, t.target, c.attempt, c.seq, c.usage, c.cost_usd AS costUsd, c.is_judge AS isJudge
  FROM trials t CROSS JOIN attempts a ON a.trial = t.id CROSS JOIN calls c ON c.attempt = a.id
  WHERE ${IS_IN_PAGE} AND (@areNew OR ${IS_UNKNOWN}) AND (c.cost_usd IS NULL OR c.priced_later)
    AND (c.is_judge IS NOT NULL OR t.judge_cost_usd = 0)`;

const costOfCalls = (isJudge: number): string =>
  `(SELECT iif(count(c.cost_usd) = count(*), total(c.cost_usd), NULL) FROM attempts a JOIN calls c ON c.attempt = a.id
    WHERE a.trial = trials.id AND coalesce(c.is_judge, 0) = ${isJudge})`;
const ADD_UP_TRIAL = `UPDATE trials SET cost_usd = ${costOfCalls(0)}, judge_cost_usd = ${costOfCalls(1)} WHERE id = ?`;

const COPY_TO_REGRADE = `
  UPDATE trials SET earlier_cost_usd = (SELECT o.cost_usd + o.earlier_cost_usd FROM trials o WHERE o.id = trials.regrade_of)
  WHERE ${IS_IN_PAGE} AND EXISTS (SELECT 1 FROM trials o WHERE o.id = trials.regrade_of)`;

const COPY_TO_REUSED = `
  UPDATE trials SET earlier_cost_usd = (SELECT cost_usd FROM trials WHERE id = @id) WHERE work_of = @id AND reuse IS NOT NULL`;

interface LateCall {
  trial: string;
  target: number;
  attempt: string;
  seq: number;
  usage: string;
  costUsd: number | null;
  isJudge: number | null;
}

/**
 * Returns how many trials got another cost. A cost that was known when its call was made never changes. One that was
 * filled in does, so that a mistyped price can be corrected.
 */
export async function fillInCosts(store: Store, run: string, prices: LatePrices): Promise<number> {
  const areNew = !isDeepStrictEqual(prices, outlineOf(store, run).origin.latePrices);
  if (!areNew && !store.sql(`SELECT 1 FROM trials t WHERE run = ? AND ${IS_UNKNOWN}`).get(run)) return 0;
  function* steps(): Steps<number> {
    let trials = 0;
    for (const after of trialPageStarts(store, run)) {
      const calls = store.sql<LateCall>(LATE_CALLS).all({ run, after, areNew: Number(areNew) });
      const changed = calls.filter((call) =>
        setCost(store, call, call.isJudge ? prices.judge : prices.targets[call.target]),
      );
      const ids = new Set(changed.map(({ trial }) => trial));
      for (const id of ids) {
        store.sql(ADD_UP_TRIAL).run(id);
        store.sql(COPY_TO_REUSED).run({ id });
      }
      trials += ids.size;
      yield;
    }
    for (const regrade of trials > 0 ? (sweepOf(store, run)?.runs.slice(1) ?? []) : []) {
      for (const after of trialPageStarts(store, regrade)) {
        store.sql(COPY_TO_REGRADE).run({ run: regrade, after });
        yield;
      }
    }
    if (areNew) {
      patchOrigin(store, run, { latePrices: null });
      patchOrigin(store, run, { latePrices: prices });
    }
    return trials;
  }
  return await inBackground(store, steps());
}

/** Returns whether that changed the call's cost. */
function setCost(store: Store, { attempt, seq, usage, costUsd }: LateCall, price: Price | null | undefined): boolean {
  const usd = price ? costAt(price, JSON.parse(usage)) : costUsd;
  if (usd === costUsd) return false;
  store.sql('UPDATE calls SET cost_usd = ?, priced_later = 1 WHERE attempt = ? AND seq = ?').run(usd, attempt, seq);
  return true;
}
