// How people refer to a run: by its id, its name, `latest`, or the start of its id.
import { LATEST, labelsSchema, parseInput, type RunEdit, shortList, UserError, unknownName } from '@evalfarm/shared';
import type { Store } from './store.ts';

export interface RunSearch {
  name?: string;
  /** A run must have all of these. An empty value matches any. */
  labels?: Record<string, string>;
}

export const IS_SWEEP = "origin ->> 'validation' IS NULL";

/** A shorter start would match by accident, as a number or a word that was meant as something else. */
const MIN_PREFIX_CHARS = 4;
const SHOWN_CANDIDATES = 10;

function ids(store: Store, clauses: string, ...values: unknown[]): string[] {
  return store
    .sql<string>(`SELECT id FROM runs ${clauses}`)
    .pluck()
    .all(...values);
}

/** The store's own runs come first, so that a colleague's "nightly" does not become this store's baseline. */
function runsNamed(store: Store, name: string): string[] {
  const order = "origin ->> 'receivedFrom' IS NOT NULL, created_at DESC, rowid DESC";
  return ids(store, `WHERE origin ->> 'name' = ? ORDER BY ${order}`, name);
}

function runsStartingWith(store: Store, prefix: string): string[] {
  if (prefix.length < MIN_PREFIX_CHARS) return [];
  return ids(store, 'WHERE substr(id, 1, length(@prefix)) = @prefix ORDER BY created_at DESC, rowid DESC', { prefix });
}

/** The id that `given` stands for. A name means the latest run that has it. Undefined if it stands for none. */
export function tryResolveRun(store: Store, given = LATEST): string | undefined {
  if (given === LATEST) return ids(store, `WHERE ${IS_SWEEP} ORDER BY rowid DESC LIMIT 1`)[0];
  const found = ids(store, 'WHERE id = ?', given)[0] ?? runsNamed(store, given)[0];
  return found ?? onlyOne(given, runsStartingWith(store, given));
}

export function resolveRun(store: Store, given = LATEST): string {
  const id = tryResolveRun(store, given);
  if (id === undefined) throw noSuchRun(store, given);
  return id;
}

/** For what cannot be undone: like `resolveRun`, but a name that several runs have is refused. */
export function resolveRunStrictly(store: Store, given: string): string {
  const id = resolveRun(store, given);
  if (id !== given && given !== LATEST)
    onlyOne(given, [...new Set([...runsNamed(store, given), ...runsStartingWith(store, given)])]);
  return id;
}

function onlyOne(given: string, candidates: string[]): string | undefined {
  if (candidates.length <= 1) return candidates[0];
  throw new UserError(
    `"${given}" could be any of ${candidates.length} runs: ${shortList(candidates, SHOWN_CANDIDATES)}. Give one of these ids.`,
  );
}

function noSuchRun(store: Store, given: string): UserError {
  const known = ids(store, 'ORDER BY rowid DESC');
  if (given === LATEST) {
    const validations =
      known.length > 0 ? `, apart from validations, which must be named by id, such as ${known[0]}` : '';
    return new UserError(`There are no runs in ${store.folder}${validations}. Start one with "evalfarm run".`);
  }
  const names = store
    .sql<string>("SELECT origin ->> 'name' AS name FROM runs WHERE name IS NOT NULL ORDER BY rowid DESC")
    .pluck()
    .all();
  const hint = names.length > 0 ? `Names: ${shortList([...new Set(names)], SHOWN_CANDIDATES)}.` : '';
  return unknownName('run', given, known, hint);
}

/** The ids of the runs that match, newest first. */
export function searchRuns(store: Store, { name, labels = {} }: RunSearch): string[] {
  return ids(
    store,
    `WHERE (@name IS NULL OR origin ->> 'name' = @name) AND NOT EXISTS (
       SELECT 1 FROM json_each(@labels) wanted WHERE NOT EXISTS (
         SELECT 1 FROM json_each(origin, '$.labels') own WHERE own.key = wanted.key AND wanted.value IN ('', own.value)))
     ORDER BY created_at DESC, rowid DESC`,
    { name: name ?? null, labels: JSON.stringify(labels) },
  );
}

export function editRun(store: Store, run: string, { name, labels: added, removeLabels = [] }: RunEdit): void {
  store.transaction(() => {
    const json = store.sql<string | null>("SELECT origin -> 'labels' FROM runs WHERE id = ?").pluck().get(run);
    const labels = new Map<string, string>(Object.entries(JSON.parse(json ?? '{}')));
    for (const key of removeLabels) if (!labels.has(key)) throw unknownName('label', key, labels.keys());
    for (const key of removeLabels) labels.delete(key);
    parseInput(labelsSchema, { ...Object.fromEntries(labels), ...added }, `The labels of run ${run}`);
    const removed = Object.fromEntries(removeLabels.map((key) => [key, null]));
    patchOrigin(store, run, { name, labels: { ...removed, ...added } });
  });
}

/** A JSON merge patch: objects are merged, and null removes a field. */
export function patchOrigin(store: Store, run: string, patch: object): void {
  store
    .sql("UPDATE runs SET origin = json_patch(coalesce(origin, '{}'), ?), revision = revision + 1 WHERE id = ?")
    .run(JSON.stringify(patch), run);
}
