import { useSearchParams } from 'react-router';

export type Query = Record<string, string | number | string[] | null | undefined>;

/** Appends a query string to `path`, leaving out empty values. */
export function withQuery(path: string, query: Query = {}): string {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query))
    for (const one of Array.isArray(value) ? value : [value]) if (one) params.append(name, String(one));
  return params.size > 0 ? `${path}?${params}` : path;
}

/**
 * The path of a run's view under `api/view/`. With a leading slash, it is also the route of the page that shows the
 * view.
 */
export function runPath(run: string, rest = '', query?: Query): string {
  return withQuery(`runs/${encodeURIComponent(run)}${rest}`, query);
}

export function trialPath(trial: string, rest = '', query?: Query): string {
  return withQuery(`trials/${encodeURIComponent(trial)}${rest}`, query);
}

export function testPageUrl(run: string, test: string, target?: string): string {
  return `/${runPath(run, '/tests/checks', { test, target })}`;
}

export function comparePageUrl({ a, b }: Record<'a' | 'b', { run: string; target: string }>): string {
  return `/${runPath(b.run, '/compare', { a: a.run, targetA: a.target, targetB: b.target })}`;
}

/** The query as it is now. What React last rendered may be one change behind. */
export function currentQuery(): URLSearchParams {
  return new URLSearchParams(location.hash.replace(/^[^?]*/, ''));
}

/**
 * Reads and updates the URL's query, the only place where a page keeps its filters and settings. An empty value counts
 * as none. An update resets `page` unless it sets it.
 */
export function useQuery(): [Record<string, string | undefined>, (changes: Query, replace?: boolean) => void] {
  const [params, setParams] = useSearchParams();
  const change = (changes: Query, replace = false): void => {
    const now = currentQuery();
    const kept = Object.fromEntries([...now.keys()].map((name) => [name, now.getAll(name)]));
    setParams(withQuery('', { ...kept, page: null, ...changes }), { preventScrollReset: true, replace });
  };
  return [Object.fromEntries([...params].filter(([, value]) => value)), change];
}

/** The parameters that select a run's trials. They mean the same on every page that has `Filters`. */
export const FILTERS = ['search', 'test', 'suite', 'tag', 'target', 'outcome', 'check'];

export function useFilters(): Query {
  const [query] = useQuery();
  return Object.fromEntries(FILTERS.map((name) => [name, query[name]]));
}
