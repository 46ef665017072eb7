export { BackgroundIndexer } from './background-indexer.ts';
export { type FailureCause, type Failures, type FailuresQuery, failuresQuerySchema } from './failures.ts';
export {
  assertKnownChoices,
  type SearchHit,
  type SearchMatch,
  type SearchQuery,
  type SearchResult,
  searchQuerySchema,
  searchWhole,
} from './search.ts';
