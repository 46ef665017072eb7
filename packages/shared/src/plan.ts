import type { BlobHash } from './blob.ts';
import type { Definition } from './definition.ts';
import type { AgentSpec } from './job.ts';
import type { Limits } from './limits.ts';
import type { ModelSpec } from './model.ts';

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
export interface Origin {
  /** The suites as the user named them, and the working folder. A regrade loads them again. */
  suites?: { names: string[]; cwd: string };
  regradeOf?: string;
  /** The run of `validate`, or a regrade of one. It is no sweep, so it is never the latest run, and is in no trend. */
  validation?: boolean;
  /** The name of the file that the results were imported from. */
  importedFrom?: string;
  /** How many trials that file said the run has. It may have held fewer. */
  exportedTrials?: number;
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
