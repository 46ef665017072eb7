export { AUDIT_QUESTIONS, type Audit, type AuditFinding, audit } from './analysis/audit.ts';
export { TEST_QUESTIONS, type TestFinding } from './analysis/audit-tests.ts';
export { type Comparison, compare, type OverallComparison, type PairComparison } from './analysis/compare.ts';
export { compareAcross } from './analysis/compare-across.ts';
export { assertBaselineMatches, baselineGate, type GateResult, minScoreGate } from './analysis/gate.ts';
export { regradeChanges } from './analysis/regrade-changes.ts';
export type { Standing, Standings, StandingsQuery } from './analysis/standings.ts';
export { scoresByTarget, type TargetScores, targetId } from './analysis/target-scores.ts';
export type { TargetTrend } from './analysis/trend.ts';
export { isBundle } from './bundle/format.ts';
export { importBundle } from './bundle/import.ts';
export { readBundle } from './bundle/read.ts';
export { bundleOf } from './bundle/write.ts';
export { type ExportOptions, exporterOf, formatOfFile } from './export/index.ts';
export { markdownText } from './export/markdown.ts';
export { type ImportReport, importResults } from './import/import.ts';
export { NoResultsInFolder, readResults } from './import/read.ts';
export type { SetAsideResult } from './overriding.ts';
export type { BreakdownRow } from './reports/breakdown.ts';
export { estimate, type TargetEstimate } from './reports/estimate.ts';
export { formatRank, leaderboard, leaderboardNotes, targetLabel } from './reports/leaderboard.ts';
export { type CommandFor, errorSteps, finishStep, type NextStep } from './reports/next-steps.ts';
export type { OverriddenTrial, RunOverrides } from './reports/overrides.ts';
export type { Problem } from './reports/problems.ts';
export type { ReuseSummary } from './reports/reuse.ts';
export type { ListedRun, RunListing, RunListQuery } from './reports/run-list.ts';
export { type RunStatus, runStatus } from './reports/status.ts';
export { raceHeadline } from './reports/stopping-notes.ts';
export { type RunSummary, summarize, type TargetSummary } from './reports/summary.ts';
export { unfinished } from './reports/tally.ts';
export { type TestFault, testFaults } from './reports/test-faults.ts';
export { findAttempt, type TrialDetail, trialDetail } from './reports/trial-detail.ts';
export { type TrialRecord, trialRecord } from './reports/trial-record.ts';
export { describeTrust, type Trust } from './reports/trust.ts';
export { type CancelledTrial, type Results, type Status, StoreResults } from './results.ts';
export { BackgroundIndexer } from './search/background-indexer.ts';
export { type FailureCause, type Failures, type FailuresQuery, failuresQuerySchema } from './search/failures.ts';
export {
  assertKnownChoices,
  type SearchHit,
  type SearchMatch,
  type SearchQuery,
  type SearchResult,
  searchQuerySchema,
  searchWhole,
} from './search/search.ts';
export { agree, unbiasedWeights } from './statistics/adaptive-repeats.ts';
export { intervalOfSums, scoreInterval } from './statistics/scores.ts';
export {
  finishTrial,
  markLost,
  markScripted,
  saveAttempt,
  saveEvent,
  startNextRound,
  trialsRunningOn,
} from './store/attempts.ts';
export { copyStore } from './store/backup.ts';
export { BlobSpool } from './store/blob-spool.ts';
export { condensedCells } from './store/cells.ts';
export { spentUsd } from './store/costs.ts';
export { saveTracePiece } from './store/live-traces.ts';
export { compactIfIdle, type PruneResult, type PruneRules, pruneStore } from './store/prune.ts';
export {
  dropReusedWork,
  laterGradings,
  reuseScore,
  reuseWork,
  type StoredWork,
  scoredResult,
  sourceRuns,
  storedWork,
  type TrialPlace,
  trialPlaces,
} from './store/reuse.ts';
export { cancelRun, isCancelled, reopenRun } from './store/run-control.ts';
export { type BlobSource, RunDraft, storeRun } from './store/run-draft.ts';
export { allRunIds } from './store/run-rows.ts';
export { RunWriter } from './store/run-writer.ts';
export {
  createRun,
  findRun,
  hasRun,
  planBlobBytes,
  planBlobHashes,
  type Run,
  saveActivity,
  saveStopCause,
  specOf,
  writePlan,
} from './store/runs.ts';
export { allAtOnce, inShortTransactions, type Steps } from './store/steps.ts';
export {
  cancelTarget,
  cancelTrials,
  restartStoppingRule,
  saveStoppingState,
  setWeight,
  type TrialScore,
  trialScores,
} from './store/stopping.ts';
export { isStoreFailure, Store } from './store/store.ts';
export { addSubmission, endSubmission, listSubmissions } from './store/submissions.ts';
export { countOtherUnfinished, reopenTrial, trialEditsOf } from './store/trial-control.ts';
export {
  findTrial,
  hasPendingTrials,
  pendingTrials,
  progressOf,
  regradeSourceOf,
  regradesOfTrial,
  type StoredTrial,
  type TrialRow,
  trialRow,
  trialsOf,
} from './store/trials.ts';
export { storedWorkspace } from './workspace/stored-workspace.ts';
export type { TrialInputs } from './workspace/trial-inputs.ts';
