import { setImmediate } from 'node:timers/promises';
import { trialId, UserError, unknownName } from '@evalfarm/shared';
import * as z from 'zod';
import { trialRecord } from '../reports/trial-record.ts';
import { resolveRun, searchRuns } from '../store/run-names.ts';
import { findRun, hasRun, type Run } from '../store/runs.ts';
import { candidates } from '../store/search-index/queries.ts';
import type { Store } from '../store/store.ts';
import { findTrial } from '../store/trials.ts';
import { type TrialListItem, trialListItem } from '../views/trials.ts';
import { failedCheckPrefix } from './causes.ts';
import { type Passage, PLACES, passagesOf, type TrialTexts, textsOfFinished, textsSoFar } from './passages.ts';
import { assertKnownCheck, OUTCOMES, scopeIn, trialFiltersSchema } from './scope.ts';
import { fold, queryTerms } from './terms.ts';

const MAX_TEXT_CHARS = 1000;
const DEFAULT_LIMIT = 20;
const MATCHES_PER_HIT = 3;
const CONTEXT_CHARS = 60;
/** Going through this many takes a small part of a slice, so little is done again when the next slice starts. */
const TRIALS_PER_QUERY = 100_000;
/** A request that has to read many trials answers after this long with what it has, so that the caller can show that. */
const SLICE_MS = 500;

export const searchQuerySchema = trialFiltersSchema.extend({
  /** Found as it is, in upper or lower case. */
  text: z
    .string()
    .max(MAX_TEXT_CHARS, `expected at most ${MAX_TEXT_CHARS} characters`)
    .regex(/\S/, 'expected some text to look for'),
  run: z.string().optional(),
  allRuns: z.boolean().optional(),
  /** Default: everywhere. */
  in: z.array(z.enum(PLACES)).optional(),
  /** How many trials to list. Default 20. */
  limit: z.int().positive().optional(),
  /** The `next` of an earlier result. */
  after: z.string().optional(),
});
export type SearchQuery = z.infer<typeof searchQuerySchema>;

export interface SearchMatch extends Omit<Passage, 'text'> {
  /** The text as the trial has it, and some of what is on each side. */
  snippet: { before: string; text: string; after: string };
}

export interface SearchHit extends Pick<TrialListItem, 'trial' | 'test' | 'target' | 'outcome' | 'score' | 'mark'> {
  run: string;
  /** The first few, and how many more texts of the trial match. */
  matches: SearchMatch[];
  moreMatches: number;
}

export interface SearchResult {
  /** Newest run first, and by number within a run. */
  hits: SearchHit[];
  /** The last trial that was searched. Null if none is left. */
  next: string | null;
  /** How many finished trials were read because the index does not have them yet. */
  unindexed: number;
}

/** Before the schema is applied, so that a slip in one of these is worded as in the other filters. */
export function assertKnownChoices({ in: places = [], outcome = [] }: { in?: unknown; outcome?: unknown }): void {
  const choices: [string, unknown, readonly string[]][] = [
    ['place', places, PLACES],
    ['outcome', outcome, OUTCOMES],
  ];
  for (const [what, given, known] of choices)
    for (const one of [given].flat())
      if (typeof one === 'string' && !known.includes(one)) throw unknownName(what, one, known);
}

export function runsToSearch(store: Store, { run, allRuns }: Pick<SearchQuery, 'run' | 'allRuns'>): string[] {
  if (allRuns && run !== undefined) throw new UserError('Give either a run or --all-runs.');
  return allRuns ? searchRuns(store, {}) : [resolveRun(store, run)];
}

function snippetAt(text: string, start: number, end: number): SearchMatch['snippet'] {
  const [from, to] = [Math.max(0, start - CONTEXT_CHARS), end + CONTEXT_CHARS];
  const flat = (part: string): string => part.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '').replace(/\s+/g, ' ');
  return {
    before: (from > 0 ? '…' : '') + flat(text.slice(from, start)).trimStart(),
    text: text.slice(start, end),
    after: flat(text.slice(end, to)).trimEnd() + (to < text.length ? '…' : ''),
  };
}

function matchesIn(texts: TrialTexts, query: SearchQuery): SearchMatch[] {
  if (query.check !== undefined && !texts.checks.some(({ name, score }) => name === query.check && score < 1))
    return [];
  const wanted = fold(query.text);
  const matches = new Map<string, SearchMatch>();
  for (const { text, ...where } of passagesOf(texts)) {
    const start = query.in?.length && !query.in.includes(where.place) ? -1 : fold(text).indexOf(wanted);
    if (start < 0) continue;
    const match = { ...where, snippet: snippetAt(text, start, start + wanted.length) };
    // A check's log repeats its reason and its output.
    matches.set(JSON.stringify(match), match);
  }
  return [...matches.values()];
}

function hitOf(store: Store, run: Run, number: number, matches: SearchMatch[]): SearchHit {
  const record = trialRecord(run, findTrial(store, trialId(run.id, number)));
  const { trial, test, target, outcome, score, mark } = trialListItem(record);
  return {
    ...{ trial, run: run.id, test, target, outcome, score },
    ...(mark && { mark }),
    matches: matches.slice(0, MATCHES_PER_HIT),
    moreMatches: Math.max(0, matches.length - MATCHES_PER_HIT),
  };
}

/** Yields after each trial that it reads, and after each query. */
function* searchRun(
  store: Store,
  run: Run,
  after: number,
  query: SearchQuery,
): Generator<{ number: number; hit?: SearchHit; isUnindexed?: boolean }> {
  const scope = scopeIn(run, query, !query.allRuns);
  const wanted = {
    ...queryTerms(query.text),
    places: (query.in?.length ? query.in : PLACES).map((place) => PLACES.indexOf(place)),
    inCauses: query.check === undefined ? null : failedCheckPrefix(query.check),
  };
  for (let first = after + 1; first <= run.trials; ) {
    const end = Math.min(run.trials, first + TRIALS_PER_QUERY - 1);
    const { trials, last } = candidates(store, scope, [first, end], wanted);
    for (const [number, isFinished, isIndexed] of trials) {
      const texts = (isFinished && textsOfFinished(store, run.id, number)) || textsSoFar(store, run, number);
      const matches = matchesIn(texts, query);
      const hit = matches.length > 0 ? hitOf(store, run, number, matches) : undefined;
      yield { number, hit, isUnindexed: isFinished > isIndexed };
    }
    yield { number: last };
    first = last + 1;
  }
}

/** Searches for a short time. The result has a `next` if it ran out of time, or if there are more hits than `limit`. */
export async function searchSlice(store: Store, query: SearchQuery): Promise<SearchResult> {
  const runs = runsToSearch(store, query);
  const result = await searchForAWhile(store, runs, query);
  if (result.hits.length === 0 && query.after === undefined && !query.allRuns)
    assertKnownCheck(store, runs[0] as string, query);
  return result;
}

async function searchForAWhile(store: Store, runs: string[], query: SearchQuery): Promise<SearchResult> {
  const [, afterRun, afterNumber = 0] = /^(.+)\.(\d+)$/.exec(query.after ?? '') ?? [];
  const start = query.after === undefined ? 0 : runs.indexOf(afterRun ?? '');
  if (start < 0) throw new UserError(`The search cannot go on after "${query.after}", which is in none of its runs.`);
  const result: SearchResult = { hits: [], next: null, unindexed: 0 };
  const deadline = performance.now() + SLICE_MS;
  for (const id of runs.slice(start)) {
    if (!hasRun(store, id)) continue;
    const steps = searchRun(store, findRun(store, id), id === afterRun ? Number(afterNumber) : 0, query);
    for (const { number, hit, isUnindexed = false } of steps) {
      if (hit && result.hits.length === (query.limit ?? DEFAULT_LIMIT)) return result;
      if (hit) result.hits.push(hit);
      result.unindexed += Number(isUnindexed);
      result.next = trialId(id, number);
      if (performance.now() > deadline) return result;
    }
    await setImmediate();
  }
  return { ...result, next: null };
}

/** Asks for slices until it has `limit` hits, or has searched every trial. */
export async function searchWhole(
  query: SearchQuery,
  slice: (query: SearchQuery) => Promise<SearchResult>,
): Promise<SearchResult> {
  const { limit = DEFAULT_LIMIT } = query;
  const result = await slice(query);
  while (result.next !== null && result.hits.length < limit) {
    // "latest" may by now stand for another run.
    const run = query.allRuns ? undefined : result.next.replace(/\.\d+$/, '');
    const more = await slice({ ...query, run, after: result.next, limit: limit - result.hits.length });
    result.hits.push(...more.hits);
    result.next = more.next;
    result.unindexed += more.unindexed;
  }
  return result;
}
