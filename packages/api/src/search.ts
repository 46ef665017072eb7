// Finding trials: by a text in them, or by why they failed.
import type { Failures, FailuresQuery, SearchQuery, SearchResult } from '@evalfarm/results';
import { assertKnownChoices, failuresQuerySchema, searchQuerySchema } from '@evalfarm/results';
import { parseInput } from '@evalfarm/shared';
import { checkOptions } from './check-options.ts';
import { openResults } from './open-results.ts';
import type { MessageOptions, SourceOptions } from './options.ts';

export interface SearchOptions extends SourceOptions, MessageOptions, Omit<SearchQuery, 'text'> {}
export interface FailuresOptions extends SourceOptions, FailuresQuery {}

/** Finds the trials that have `text` in their conversations, commands, outputs or reasons. */
export async function search(text: string, options: SearchOptions = {}): Promise<SearchResult> {
  checkOptions('search', options);
  assertKnownChoices(options);
  const query = parseInput(searchQuerySchema, { ...options, text }, 'the search');
  using results = openResults(options);
  return await results.search(query, options.onMessage);
}

/** Groups a run's failed trials and errors by cause. */
export async function failures(options: FailuresOptions = {}): Promise<Failures> {
  checkOptions('failures', options);
  assertKnownChoices({ outcome: options.outcome });
  const query = parseInput(failuresQuerySchema, options, 'the options of failures');
  using results = openResults(options);
  return await results.failures(query);
}
