// What the scheduler reports about a run that is under way.
import type { WorkerInfo } from './fleet.ts';

/** What a model's trials are waiting for. */
export interface ModelWait {
  /** Null for agents that use no model. */
  model: string | null;
  reason: string;
  paused: boolean;
}

/** The state of the whole farm, across its runs. */
export interface FarmStatus {
  workers: WorkerInfo[];
  /** `waiting` also counts the pending trials that have no job yet. */
  queues: { model: string | null; waiting: number; running: number }[];
}

/** The live state of a run, and of the farm that runs it. */
export interface Activity extends FarmStatus {
  running: number;
  /** The numbers of the first hundred of those trials. */
  runningTrials: number[];
  waits: ModelWait[];
  trialsPerMinute: number;
  etaMs: number | null;
}

export const NO_ACTIVITY: Activity = {
  running: 0,
  runningTrials: [],
  waits: [],
  trialsPerMinute: 0,
  etaMs: null,
  workers: [],
  queues: [],
};
