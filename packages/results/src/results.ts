import type { FarmStatus, LatePrices, OverrideRequest, RunEdit, SetAsideRequest } from '@evalfarm/shared';
import { overrideRequestSchema, parseInput, setAsideRequestSchema, UserError } from '@evalfarm/shared';
import { type Standings, type StandingsQuery, standings } from './analysis/standings.ts';
import { type TargetTrend, trend } from './analysis/trend.ts';
import { type ExportOptions, exporterOf } from './export/index.ts';
import { overrideVerdict, type SetAsideResult, setTestAside, undoOverride, undoSetAside } from './overriding.ts';
import { type BreakdownRow, breakdown } from './reports/breakdown.ts';
import { type OverriddenTrial, overridesOf, type RunOverrides } from './reports/overrides.ts';
import { type Problem, problemsOf } from './reports/problems.ts';
import { type ListedRun, listedRun, listRuns, type RunListing, type RunListQuery } from './reports/run-list.ts';
import { type RunStatus, runStatus } from './reports/status.ts';
import { type RunSummary, summarize } from './reports/summary.ts';
import { findAttempt, type TrialDetail, trialDetail } from './reports/trial-detail.ts';
import { recordsOf, type TrialRecord } from './reports/trial-record.ts';
import { type Failures, type FailuresQuery, failuresByCause } from './search/failures.ts';
import { indexForSearch } from './search/indexer.ts';
import { runsToSearch, type SearchQuery, type SearchResult, searchSlice, searchWhole } from './search/search.ts';
import { fillInCosts } from './store/late-prices.ts';
import { deleteRuns, type PruneResult } from './store/prune.ts';
import { cancelRun } from './store/run-control.ts';
import { editRun, resolveRun } from './store/run-names.ts';
import { findRun, planBlobHashes, type Run } from './store/runs.ts';
import type { Store } from './store/store.ts';
import { cancelTrial } from './store/trial-control.ts';
import { type TrialDiff, trialDiff } from './views/workspace-diff.ts';
import { type ImageReader, savedWorkspace, startingFilesOfTrial } from './workspace/stored-workspace.ts';
import { type TrialInputs, trialInputs } from './workspace/trial-inputs.ts';

/** The status of a run. A server with no runs yet reports only the farm's status, such as its workers. */
export type Status = RunStatus | (FarmStatus & { run: null });

export interface CancelledTrial {
  run: string;
  trial: string;
  cancelled: number;
}

/**
 * The operations that commands need on results, from a local store or through a server. `run` is an id, the start of
 * one, a name or `latest`. Where it is optional, it defaults to the latest run.
 */
export interface Results {
  run(run?: string): Promise<Run>;
  runs(query?: RunListQuery): Promise<RunListing>;
  edit(run: string, edit: RunEdit): Promise<ListedRun>;
  delete(runs: string[]): Promise<PruneResult>;
  /** Returns the number of trials that got another cost. */
  reprice(run: string, prices: LatePrices): Promise<number>;
  /** The hashes of the files that the run's tests and agents need. */
  planBlobs(run: string): Promise<string[]>;
  /** The leaderboard across runs, on this run's tests. */
  standings(run?: string, query?: StandingsQuery): Promise<Standings>;
  status(run?: string): Promise<Status>;
  summary(run: string, ks?: number[]): Promise<RunSummary>;
  problems(run: string): Promise<Problem[][]>;
  failures(query?: FailuresQuery): Promise<Failures>;
  /** `onMessage` is told if a local store's index has much to catch up on first. */
  search(query: SearchQuery, onMessage?: (message: string) => void): Promise<SearchResult>;
  /** `by` is `suite`, `tag`, `test`, `check`, `agent` or `model`. */
  breakdown(run: string, by: string): Promise<BreakdownRow[]>;
  /** Without `run`, covers every target in the store. */
  trend(run?: string): Promise<TargetTrend[]>;
  trials(run: string): AsyncIterable<TrialRecord>;
  export(run: string, format: string, options?: ExportOptions): Promise<Iterable<string> | AsyncIterable<Uint8Array>>;
  /** Returns the number of trials that were cancelled. */
  cancel(run: string): Promise<number>;
  /** `cancelled` is 0 if the trial was not pending, and otherwise 1. */
  cancelTrial(trial: string): Promise<CancelledTrial>;
  override(trial: string, request: OverrideRequest): Promise<OverriddenTrial>;
  /** Without `check`, it undoes all of the trial's overrides. */
  undoOverride(trial: string, check?: string): Promise<OverriddenTrial>;
  setAside(run: string, request: SetAsideRequest): Promise<SetAsideResult>;
  undoSetAside(run: string, test: string): Promise<SetAsideResult>;
  overrides(run?: string): Promise<RunOverrides>;
  trial(trial: string, attempt?: number): Promise<TrialDetail>;
  /** What the attempt changed in the workspace. Throws if it left no snapshot. */
  diff(trial: string, attempt?: number): Promise<TrialDiff>;
  /** The workspace as the attempt left it, as far as it is stored, as a gzipped tar. */
  workspace(trial: string, attempt?: number): Promise<Uint8Array>;
  /** What it takes to rebuild the trial's container. */
  trialInputs(trial: string, attempt?: number): Promise<TrialInputs>;
  blob(hash: string): Promise<Uint8Array>;
  /** A gzipped tar of the files that the trial's test starts with. */
  startingFiles(trial: string): Promise<Uint8Array>;
}

export class StoreResults implements Results {
  constructor(private readonly store: Store) {}

  async run(run?: string): Promise<Run> {
    return findRun(this.store, run);
  }

  runs(query: RunListQuery = {}): Promise<RunListing> {
    return listRuns(this.store, query);
  }

  async edit(run: string, edit: RunEdit): Promise<ListedRun> {
    const id = resolveRun(this.store, run);
    editRun(this.store, id, edit);
    return listedRun(this.store, id);
  }

  delete(runs: string[]): Promise<PruneResult> {
    return deleteRuns(this.store, runs);
  }

  async reprice(run: string, prices: LatePrices): Promise<number> {
    return fillInCosts(this.store, resolveRun(this.store, run), prices);
  }

  async planBlobs(run: string): Promise<string[]> {
    return planBlobHashes(this.store, resolveRun(this.store, run));
  }

  async standings(run?: string, query: StandingsQuery = {}): Promise<Standings> {
    return standings(this.store, findRun(this.store, run), query);
  }

  async status(run?: string): Promise<RunStatus> {
    return runStatus(this.store, findRun(this.store, run));
  }

  async summary(run: string, ks?: number[]): Promise<RunSummary> {
    return summarize(this.store, findRun(this.store, run), ks);
  }

  async problems(run: string): Promise<Problem[][]> {
    return problemsOf(this.store, findRun(this.store, run));
  }

  async failures(query: FailuresQuery = {}): Promise<Failures> {
    return failuresByCause(this.store, query);
  }

  async search(query: SearchQuery, onMessage: (message: string) => void = () => {}): Promise<SearchResult> {
    await indexForSearch(this.store, runsToSearch(this.store, query), onMessage);
    return searchWhole(query, (part) => searchSlice(this.store, part));
  }

  async breakdown(run: string, by: string): Promise<BreakdownRow[]> {
    return breakdown(this.store, findRun(this.store, run), by);
  }

  async trend(run?: string): Promise<TargetTrend[]> {
    return trend(this.store, run === undefined ? undefined : findRun(this.store, run));
  }

  async *trials(run: string): AsyncGenerator<TrialRecord> {
    yield* recordsOf(this.store, findRun(this.store, run));
  }

  async export(run: string, format: string, options: ExportOptions = {}): ReturnType<Results['export']> {
    return exporterOf(format)(this.store, findRun(this.store, run), options);
  }

  async cancel(run: string): Promise<number> {
    return cancelRun(this.store, findRun(this.store, run).id);
  }

  async cancelTrial(given: string): Promise<CancelledTrial> {
    const { trial } = findAttempt(this.store, given);
    return { run: trial.run, trial: trial.id, cancelled: Number(cancelTrial(this.store, trial)) };
  }

  async override(trial: string, request: OverrideRequest): Promise<OverriddenTrial> {
    return overrideVerdict(this.store, trial, parseInput(overrideRequestSchema, request, 'The override'));
  }

  async undoOverride(trial: string, check?: string): Promise<OverriddenTrial> {
    return undoOverride(this.store, trial, check);
  }

  async setAside(run: string, request: SetAsideRequest): Promise<SetAsideResult> {
    return setTestAside(this.store, run, parseInput(setAsideRequestSchema, request, 'Setting a test aside'));
  }

  async undoSetAside(run: string, test: string): Promise<SetAsideResult> {
    return undoSetAside(this.store, run, test);
  }

  async overrides(run?: string): Promise<RunOverrides> {
    return overridesOf(this.store, findRun(this.store, run));
  }

  async trial(trial: string, attempt?: number): Promise<TrialDetail> {
    return trialDetail(this.store, trial, attempt).detail;
  }

  diff(trial: string, attempt?: number): Promise<TrialDiff> {
    return trialDiff(this.store, trial, attempt);
  }

  async workspace(trial: string, attempt?: number, readImage?: ImageReader): Promise<Uint8Array> {
    return savedWorkspace(this.store, trial, attempt, readImage);
  }

  async trialInputs(trial: string, attempt?: number): Promise<TrialInputs> {
    return trialInputs(this.store, trial, attempt);
  }

  async blob(hash: string): Promise<Uint8Array> {
    const blob = this.store.blob(hash);
    if (!blob) throw new UserError(`The store lacks the file ${hash}.`);
    return blob;
  }

  async startingFiles(trial: string): Promise<Uint8Array> {
    return startingFilesOfTrial(this.store, trial);
  }
}
