import type { ActRecord, Limits, TestSpec, TrialJob } from '@evalfarm/shared';
import type { CheckThreads } from '../grading/threads.ts';
import type { EngineHealth } from '../health.ts';
import type { Engine } from '../sandbox/engine.ts';
import type { Images } from '../sandbox/images.ts';
import type { Spares } from '../sandbox/spares.ts';
import type { RunBlobs } from './blobs.ts';
import type { ModelAccess } from './model-access.ts';

/** What a worker's trials share. */
export interface Facilities {
  engine: Engine;
  health: EngineHealth;
  images: Images;
  spares: Spares;
  threads: CheckThreads;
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
