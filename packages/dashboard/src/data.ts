import { createContext, useContext } from 'react';
import useSWR from 'swr';

export interface Loading<View> {
  data: View | undefined;
  error: Error | undefined;
  /** What is shown belongs to an earlier address or revision. */
  isLoading: boolean;
}

function embedded(path: string): string | undefined {
  return document.getElementById(`view:${encodeURIComponent(path)}`)?.textContent;
}

/** An exported file, which carries its views inside. */
export const IS_PUBLISHED = embedded('published') !== undefined;

/** Of the run on show. Its views are fetched again when this changes. */
export const Revision = createContext('');

export const POLL_MS = 1500;

async function load<View>(path: string): Promise<View> {
  if (IS_PUBLISHED) {
    const json = embedded(path);
    if (json) return JSON.parse(json);
    throw new Error('This file does not hold that page.');
  }
  const response = await fetch(new URL(`api/view/${path}`, location.origin + location.pathname)).catch(() => undefined);
  const reply = await response?.json().catch(() => undefined);
  if (response?.ok && reply !== undefined) return reply;
  throw new Error(reply?.error ?? 'The server does not answer. Is "evalfarm view", or the scheduler, still running?');
}

/** With `isLive`, it is fetched again and again. */
export function useView<View>(path: string, isLive = false): Loading<View> {
  const { data, error, isLoading } = useSWR<View, Error>([path, useContext(Revision)], () => load(path), {
    keepPreviousData: true,
    refreshInterval: isLive ? POLL_MS : 0,
    dedupingInterval: POLL_MS / 3,
    revalidateOnFocus: isLive,
    // Without backing off, so that a page left open overnight comes back with its server.
    onErrorRetry: (_error, _key, _config, retry) => void setTimeout(() => document.hidden || retry(), 2 * POLL_MS),
  });
  return { data, error, isLoading };
}
