import type { CommandSource } from '@evalfarm/results/views';
import { createContext, useContext, useEffect, useRef } from 'react';
import useSWR from 'swr';

export interface ViewState<View> {
  /** Always the view of the path that was asked for. */
  data: View | undefined;
  error: Error | undefined;
  /** True during the first fetch of a path. */
  isLoading: boolean;
  /** While `isLoading`, the view of the path before. Only `Loaded` needs it. */
  previous?: View;
}

/** The server answered, and has no view for this address. */
export class AddressError extends Error {}

function embedded(path: string): string | undefined {
  return document.getElementById(`view:${encodeURIComponent(path)}`)?.textContent;
}

/** True in a file from `export --format html`, which has its views embedded and no server. */
export const IS_PUBLISHED = embedded('published') !== undefined;

/** The revision of the run or the trial being shown. Its views are fetched again when this changes. */
export const Revision = createContext('');

const POLL_MS = 1500;

/** From the server's `first-requests.js`. Undefined unless that has asked for this view, and only the first time. */
declare function takeFirstResponse(path: string): Promise<Response | undefined> | undefined;

async function load<View>(path: string): Promise<View> {
  if (IS_PUBLISHED) {
    const json = embedded(path);
    if (json) return JSON.parse(json);
    throw new AddressError('This file does not hold that page.');
  }
  const response = await (takeFirstResponse(path) ??
    fetch(new URL(`api/view/${path}`, location.origin + location.pathname)).catch(() => undefined));
  const reply = await response?.json().catch(() => undefined);
  if (response?.ok && reply !== undefined) return reply;
  if (response?.status === 400 || response?.status === 404)
    throw new AddressError(reply?.error ?? 'There is no such page.');
  throw new Error(reply?.error ?? 'The server does not answer. Is "evalfarm view", or the scheduler, still running?');
}

async function loadWithPath<View>(path: string): Promise<{ path: string; view: View }> {
  return { path, view: await load<View>(path) };
}

/** Fetches a view from the server, or reads it from the published file. With `isLive`, keeps polling it. */
export function useView<View>(path: string, isLive = false, pollMs = POLL_MS): ViewState<View> {
  const { data, error, mutate } = useSWR<{ path: string; view: View }, Error>(path, loadWithPath<View>, {
    keepPreviousData: true,
    refreshInterval: isLive ? pollMs : 0,
    dedupingInterval: pollMs / 3,
    // Keep fetching when the browser reports that it is offline: a server on localhost is still reachable.
    isOnline: () => true,
    // Retry at a fixed interval, with no backoff, so that a page left open overnight recovers as soon as its server is
    // back.
    onErrorRetry: (_error, _key, _config, retry) => void setTimeout(retry, 2 * POLL_MS),
  });
  // Refetch when the revision changes. It is not part of the SWR key, because SWR's cache never evicts a key.
  const revision = useContext(Revision);
  const fetchedRevision = useRef(revision);
  useEffect(() => {
    if (fetchedRevision.current !== revision) void mutate();
    fetchedRevision.current = revision;
  }, [revision, mutate]);
  if (data?.path === path) return { data: data.view, error, isLoading: false };
  return { data: undefined, error, isLoading: !error, previous: error ? undefined : data?.view };
}

/** Where commands find the run, and what the server lets a page do. Undefined until it has loaded. */
export function useCommandSource(): CommandSource | undefined {
  return useView<CommandSource>('source').data;
}
