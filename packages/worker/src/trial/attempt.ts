import type { ModelAccess } from '@evalfarm/models/gateway';
import type { AgentRun, CheckLog, CheckResult, Limits, TestSpec, TrialJob } from '@evalfarm/shared';
import type { CheckThreadPool } from '../grading/thread-pool.ts';
import type { EngineHealth } from '../health.ts';
import type { Images } from '../images/images.ts';
import type { Engine } from '../sandbox/engine.ts';
import type { WarmContainers } from '../sandbox/warm-containers.ts';
import type { ServiceMemory } from '../services/memory.ts';
import type { WorkspaceRecord } from '../snapshots/record.ts';
import type { RunBlobs } from './blobs.ts';
import type { Control } from './control.ts';
import { PhaseTimer } from './phase-timer.ts';

/** What a worker's trials share. */
export interface WorkerResources {
  engine: Engine;
  health: EngineHealth;
  images: Images;
  warmContainers: WarmContainers;
  serviceMemory: ServiceMemory;
  threads: CheckThreadPool;
}

/** What an attempt has recorded so far. It goes into the result even if the attempt fails. */
export interface Evidence {
  agentRuns: AgentRun[];
  workspace: WorkspaceRecord;
  /** For a test with `gradesPatch`, once it is made. */
  patch?: string;
  /** The checks of each step that is over. */
  graded: CheckResult[][];
  /** The logs of each step's failed checks. */
  checkLogs: CheckLog[][];
  phases: PhaseTimer;
  missedMinimum?: boolean;
  notes: Set<string>;
  image?: string;
  /** The workspace's path, which a test may leave to its image. */
  workdir?: string;
}

export function newEvidence(workspace: WorkspaceRecord): Evidence {
  return { agentRuns: [], workspace, graded: [], checkLogs: [], phases: new PhaseTimer(), notes: new Set() };
}

/** Whether no check of the test looks at the workspace. */
export function checksOnlyAnswers({ steps }: TestSpec): boolean {
  return steps.every(({ isAnswerOnly }) => isAnswerOnly);
}

/** One try at a trial. */
export interface Attempt extends WorkerResources {
  job: TrialJob;
  test: TestSpec;
  limits: Limits;
  /** False if the agent only answers, and the checks read only that. No image is fetched then. */
  needsContainer: boolean;
  blobs: RunBlobs;
  model: ModelAccess | undefined;
  /**
   * A control skips the judge, whose verdict on one text proves nothing about its verdict on another, unless a verifier
   * needs it to run.
   */
  judge: ModelAccess | 'skip' | undefined;
  evidence: Evidence;
  control: Control;
  /** Aborts when the result is no longer wanted. */
  signal: AbortSignal;
}
