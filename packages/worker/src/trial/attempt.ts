import type { ActRecord, Limits, ModelRoute, TestSpec, TrialJob } from '@evalfarm/shared';
import type { Gateway } from '../gateway/gateway.ts';
import type { Recorder } from '../gateway/recorder.ts';
import type { CheckThreads } from '../grading/threads.ts';
import type { Engine } from '../sandbox/engine.ts';
import type { Images } from '../sandbox/images.ts';
import type { RunBlobs } from './blobs.ts';

/** What a worker's trials share. */
export interface Facilities {
  engine: Engine;
  images: Images;
  threads: CheckThreads;
}

export interface ModelAccess {
  route: ModelRoute;
  gateway: Gateway;
  recorder: Recorder;
}

/** What an attempt leaves behind, however it ends. */
export interface Evidence {
  acts: ActRecord[];
  snapshots: Buffer[];
  notes: Set<string>;
  image?: string;
}

/** One try at a trial. */
export interface Attempt extends Facilities {
  job: TrialJob;
  test: TestSpec;
  limits: Limits;
  blobs: RunBlobs;
  model: ModelAccess | undefined;
  evidence: Evidence;
  /** Nobody wants the result any more. */
  signal: AbortSignal;
}
