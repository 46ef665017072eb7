import { createContext, useContext, useEffect, useRef } from 'react';
import useSWR from 'swr';

export interface Loading<View> {
  data: View | undefined;
  error: Error | undefined;
  /** What is shown belongs to an earlier address. */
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
  const { data, error, isLoading, mutate } = useSWR<View, Error>(path, load, {
    keepPreviousData: true,
    refreshInterval: isLive ? POLL_MS : 0,
    dedupingInterval: POLL_MS / 3,
    // Loopback needs no network.
    isOnline: () => true,
    // Without backing off, so that a page left open overnight comes back with its server.
    onErrorRetry: (_error, _key, _config, retry) => void setTimeout(retry, 2 * POLL_MS),
  });
  // The revision is no part of the key, since the cache keeps every key that it has seen.
  const revision = useContext(Revision);
  const fetchedAt = useRef(revision);
  useEffect(() => {
    if (fetchedAt.current !== revision) void mutate();
    fetchedAt.current = revision;
  }, [revision, mutate]);
  return { data, error, isLoading };
}
