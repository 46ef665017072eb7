// What `import … from 'evalfarm/api'` gives, and all that the command line calls. docs/api.md describes it.
export { EXAMPLE_MODELS } from '@evalfarm/models';
export type {
  AuditFinding,
  BreakdownRow,
  CancelledTrial,
  Comparison,
  FailureCause,
  Failures,
  GateResult,
  ImportReport,
  ListedRun,
  OverallComparison,
  OverriddenTrial,
  PairComparison,
  Problem,
  Results,
  ReuseSummary,
  Run,
  RunListing,
  RunOverrides,
  RunStatus,
  RunSummary,
  SearchHit,
  SearchMatch,
  SearchResult,
  SetAsideResult,
  Standing,
  Standings,
  Status,
  TargetSummary,
  TargetTrend,
  TestFinding,
  TrialDetail,
  TrialRecord,
  Trust,
} from '@evalfarm/results';
export { UserError } from '@evalfarm/shared';
export type { SolutionRow } from '@evalfarm/suites';
export type { CommitTest, FromCommitOptions } from './ai-eval/from-commit.ts';
export type { GeneratedEval, GenerateEvalOptions } from './ai-eval/generate.ts';
export type { WrittenPatch } from './ai-eval/patches.ts';
export { type Backup, type BackupOptions, backup } from './backup.ts';
export { type CancelOptions, cancel, cancelTrial } from './cancel.ts';
export { type CompareOptions, compare } from './compare.ts';
export { type DoctorOptions, doctor } from './doctor.ts';
export { type ExportRunOptions, exportRun } from './export.ts';
export { type FollowOptions, follow } from './follow.ts';
export { type GcOptions, type GcReport, gc } from './gc.ts';
export { importResults } from './import.ts';
export { init } from './init.ts';
export { audit, type ShowOptions, show, status } from './inspect.ts';
export {
  type ListedSuite,
  type ListedTest,
  type ListOptions,
  listSuites,
  listTests,
  loadSuites,
  type TestInfo,
} from './list.ts';
export { deleteRuns, type EditRunOptions, editRun, type ListRunsOptions, listRuns } from './manage-runs.ts';
export { connect, openResults, openStore } from './open-results.ts';
export type { FarmOptions, ProgressOptions, RunEvent, SourceOptions } from './options.ts';
export {
  listOverrides,
  type OverrideOptions,
  override,
  type SetAsideOptions,
  setAside,
  undoOverride,
  undoSetAside,
} from './overrides.ts';
export { type RegradeOptions, type RegradeReport, regrade } from './regrade.ts';
export {
  exitCodeOf,
  type LeaderboardOptions,
  leaderboard,
  type ReportOptions,
  type RunReport,
  report,
  trend,
} from './report.ts';
export { type Repriced, type RepriceOptions, reprice } from './reprice.ts';
export { type RerunOptions, rerun } from './rerun.ts';
export { type DryRun, dryRun, type ResumeOptions, type RunOptions, resume, run } from './run.ts';
export { type FailuresOptions, failures, type SearchOptions, search } from './search.ts';
export {
  type DashboardOptions,
  type RunningServer,
  type SchedulerOptions,
  type ServerOptions,
  startDashboard,
  startScheduler,
} from './servers.ts';
export { type ShellOptions, shell } from './shell.ts';
export type { Sweep } from './sweeps/fields.ts';
export { type ExportedSweep, type ExportSweepOptions, exportSweep } from './sweeps/print.ts';
export { readSweep, type SweepFileOptions } from './sweeps/read.ts';
export { type ValidateOptions, type Validation, validate } from './validate.ts';
export type * from './validation/types.ts';
export { type RunningWorker, startWorker, type WorkerOptions } from './worker.ts';
export { fromCommit, generateEval, saveEval } from './write-tests.ts';
