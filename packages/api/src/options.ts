// The options that several functions of the API share. Each is a flag of the command line. Durations are text, as "5m".
import { join, resolve } from 'node:path';
import type { Run, RunStatus, RunSummary, TrialRecord } from '@evalfarm/results';
import {
  type Activity,
  CONFIG_FILE,
  durationMs,
  findUpwards,
  type Outcome,
  parseInput,
  STORE_FILE,
  sizeBytes,
  webhookUrlSchema,
} from '@evalfarm/shared';
import { DEFAULT_PATIENCE, DEFAULT_STORE } from './defaults.ts';

export interface FolderOptions {
  /**
   * The folder with the suites, evalfarm.yaml and the store, or a folder below that one.
   * Relative paths start here. Default: the working folder.
   */
  cwd?: string;
  /** Default: .evalfarm/store. */
  store?: string;
}

export interface MessageOptions {
  /** Gets messages for the user, such as that a model is paused. By default they are dropped. */
  onMessage?(message: string): void;
}

export interface LogOptions {
  /** Gets each entry of the log, as a line of JSON. By default they are dropped. */
  onLog?(line: string): void;
}

/** Where results are read: in the store, or at a scheduler. */
export interface SourceOptions extends FolderOptions {
  server?: string;
  /** The token of the scheduler at `server`. Default: EVALFARM_TOKEN. */
  token?: string;
}

export interface RunSelection {
  /** An id, the start of one, a name, or "latest", which is the default. */
  run?: string;
}

export interface TestSelection {
  /** Globs for test names, or for suite/name. A test is selected if it matches one of them and has one of `tags`. */
  tests?: string[];
  tags?: string[];
}

/** Takes some of the selected tests. `first` and `sample` exclude each other. */
export interface SubsetOptions {
  first?: number;
  sample?: number;
  /** The same seed makes the same choices. Default 0. */
  seed?: number;
}

export interface EnvOption {
  /** Values for the `${NAME}` in Harbor tasks. Those that a task uses are stored with the run, in plain text. */
  env?: Record<string, string>;
}

export interface JudgeOption {
  /** The model that judges the tests' rubrics and that Harbor verifiers call, as provider/name. */
  judge?: string;
}

export interface Permissions {
  allowNetwork?: boolean;
  keepProcesses?: boolean;
}

export interface GateOptions {
  minScore?: number;
  /** The run or exported file to compare with. */
  baseline?: string;
}

export interface RedisOptions {
  /** The URL of a fleet's Redis. Without it, a private Redis and a worker are started on this machine. */
  redis?: string;
  prefix?: string;
}

/** What happens while a call waits for a run. */
export type RunEvent =
  | { type: 'started'; run: Run; summary: RunSummary }
  /**
   * `test` and `target` index the run's `tests` and `targets`.
   * Unless `retried`, this attempt is the trial's result.
   */
  | {
      type: 'attempt';
      trial: string;
      test: number;
      target: number;
      outcome: Outcome;
      durationMs: number;
      retried: boolean;
    }
  | { type: 'activity'; activity: Activity }
  /** A run at a server sends this in place of `attempt` and `activity`. */
  | { type: 'status'; status: RunStatus }
  /** The call has stopped waiting, whether or not the run is finished. */
  | { type: 'ended' };

export interface ProgressOptions extends MessageOptions {
  /** Stops the run, which `resume` can finish. A run at a server goes on, and only the waiting stops. */
  signal?: AbortSignal;
  /**
   * Called for each trial once it is stored or, for a run at a server, after the wait.
   * If it throws, so does the call.
   */
  onTrial?(trial: TrialRecord): void;
  onEvent?(event: RunEvent): void;
}

export interface ImageCacheOption {
  /** The disk for images that evalfarm pulls and builds on this machine. Default: the config's setting, or "30g". */
  imageCache?: string;
}

export function imageCacheBytesOf({ imageCache }: ImageCacheOption): number | undefined {
  return parseInput(sizeBytes.optional(), imageCache, '--image-cache');
}

export interface NotifyOption {
  /** A webhook's URL, which gets the run's end, its pauses, a spent budget and failed gates. */
  notify?: string | false;
}

/** An empty text means none, as from a variable that a CI job lacks. */
export function webhookUrlOf({ notify }: NotifyOption): string | undefined {
  return parseInput(webhookUrlSchema.optional(), notify || undefined, '--notify');
}

/** Where trials run, and how their progress is reported. If `server` is set, `redis` is ignored. */
export interface FarmOptions extends SourceOptions, RedisOptions, ProgressOptions, ImageCacheOption {
  /** How many trials run at once, for a run on this machine. */
  concurrency?: number;
  /** How long to wait for a paused model when nothing else is left. Default "30m". */
  patience?: string;
  /** With `server`: return as soon as the server has accepted the run. */
  detach?: boolean;
}

export function cwdOf({ cwd = '' }: FolderOptions): string {
  return resolve(cwd);
}

/**
 * Resolves a path against `cwd`.
 * Without `cwd` the path is left as the user wrote it, so that messages show it that way.
 */
export function pathIn({ cwd }: FolderOptions, path: string): string {
  return cwd === undefined ? path : resolve(cwd, path);
}

/** The default store is that of the nearest folder with a store or a config. */
export function storeFolderOf(options: FolderOptions): string {
  const { store = DEFAULT_STORE } = options;
  const cwd = cwdOf(options);
  const project = store === DEFAULT_STORE && findUpwards(cwd, [join(DEFAULT_STORE, STORE_FILE), CONFIG_FILE]);
  return project && project !== cwd ? join(project, store) : pathIn(options, store);
}

export function patienceMsOf({ patience = DEFAULT_PATIENCE }: FarmOptions): number {
  return parseInput(durationMs, patience, '--patience');
}
