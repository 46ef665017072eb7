import { useSearchParams } from 'react-router';

export type Query = Record<string, string | number | string[] | null | undefined>;

/** Leaves out what is empty. */
export function withQuery(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value].flat().flatMap((one) => (one ? [[name, String(one)]] : [])),
  );
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** The same for a page, after a slash, and for the view that it shows. */
export function runPath(run: string, rest = '', query?: Query): string {
  return withQuery(`runs/${encodeURIComponent(run)}${rest}`, query);
}

export function trialPath(trial: string, rest = '', query?: Query): string {
  return withQuery(`trials/${encodeURIComponent(trial)}${rest}`, query);
}

export function testPage(run: string, test: string, target?: string): string {
  return `/${runPath(run, '/tests/checks', { test, target })}`;
}

export function pairPage({ a, b }: Record<'a' | 'b', { run: string; target: string }>): string {
  return `/${runPath(b.run, '/compare', { a: a.run, targetA: a.target, targetB: b.target })}`;
}

/** A view's settings live in its address. A change of them goes back to the first page. */
export function useQuery(): [Record<string, string | undefined>, (changes: Query, replace?: boolean) => void] {
  const [params, setParams] = useSearchParams();
  const change = (changes: Query, replace = false): void => {
    const kept = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
    setParams(withQuery('', { ...kept, page: null, ...changes }), { preventScrollReset: true, replace });
  };
  return [Object.fromEntries(params), change];
}
