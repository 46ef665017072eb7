import type { BlobHash } from './blob.ts';
import type { CannotRun } from './cannot-run.ts';
import type { Definition } from './definition.ts';
import type { AgentSpec } from './job.ts';
import type { Limits } from './limits.ts';
import type { LatePrices, ModelSpec } from './model.ts';
import type { ReuseReason } from './reuse.ts';
import type { RecordedSweep, RunFacts } from './run-facts.ts';
import type { StoppingRule } from './stopping.ts';

/** An agent with a model. */
export interface Target {
  agent: string;
  /** The model's label, with its settings, as in provider/name?temperature=0. */
  model: string | null;
  spec: AgentSpec;
  modelSpec: ModelSpec | null;
}

export interface PlannedTest {
  suite: string;
  name: string;
  tags: string[];
  spec: BlobHash;
  limits: Limits;
  /** Null for results that were imported without a definition. */
  definition: Definition | null;
  /** The model that judges the test's rubrics, if it has any. */
  judge?: ModelSpec;
}

/** Where a run came from. */
export interface Origin extends RunFacts {
  /** The suites as the user named them, and the working folder. A regrade loads them again. */
  suites?: { names: string[]; cwd: string };
  /** The sweep file that plans the run again. */
  sweep?: RecordedSweep;
  /** The selected tests that are not in the run. */
  cannotRun?: CannotRun[];
  stopping?: StoppingRule;
  /** For a regrade or an import: the kind of stopping rule that the original run had. */
  stoppedBy?: StoppingRule['kind'];
  regradeOf?: string;
  /** For a run with `--reuse`: why the trials that it could not take from the store had to run. */
  reuse?: { reasons: ReuseReason[] };
  /** For a regrade whose original was deleted: when that was started. */
  workStartedAt?: number;
  /** The run of `validate`, or a regrade of one. It is no sweep, so it is never the latest run, and is in no trend. */
  validation?: boolean;
  /** The name of the file that the results were imported from. */
  importedFrom?: string;
  /** How many trials that file said the run has. It may have held fewer. */
  exportedTrials?: number;
  /** The name of the bundle that the run came in. Its tests and agents are then someone else's code. */
  receivedFrom?: string;
  /** The prices that its unknown costs were last filled in with. */
  latePrices?: LatePrices;
  /** For ai-eval: the project's folder, and the paths that are restored for grading. */
  project?: { folder: string; fixtures: string[] };
}

export interface PlanOutline {
  origin?: Origin;
  tests: PlannedTest[];
  targets: Target[];
  repeats: number;
  /** The pairs of a test and a target that will run, as indexes into `tests` and `targets`. */
  cells: { test: number; target: number; repeats: number }[];
}

/** A run has at most one judge. */
export function judgeOf({ tests }: Pick<PlanOutline, 'tests'>): ModelSpec | undefined {
  return tests.find(({ judge }) => judge)?.judge;
}

/** Every model that the trials may call. */
export function modelsOf(plan: Pick<PlanOutline, 'tests' | 'targets'>): ModelSpec[] {
  return [...plan.targets.map(({ modelSpec }) => modelSpec), judgeOf(plan)].flatMap((model) => model ?? []);
}

/** Blobs by their hashes, in memory or on disk. */
export interface BlobHolder {
  keys(): Iterable<BlobHash>;
  get(hash: BlobHash): Buffer | undefined;
  set(hash: BlobHash, compressed: Buffer): void;
}

/** How a scheduler's refusal of a plan begins, if sending its blobs again would help. */
export const MISSING_BLOB = 'The server lacks the blob';

/** Everything that a run needs, with nothing left to read from the suites. */
export interface Plan extends PlanOutline {
  blobs: BlobHolder;
  /** The highest `jobVersion` of its tests. */
  jobVersion?: number;
  /** Messages for the user about what was left out of the plan. */
  notices: string[];
}
