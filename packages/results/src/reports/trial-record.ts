import type {
  CheckResult,
  Decision,
  Definition,
  Ended,
  ErrorKind,
  Flag,
  Limits,
  Override,
  PlannedTest,
  StoppingRule,
  Usage,
  Verdict,
} from '@evalfarm/shared';
import {
  agentVersionOf,
  modelIdOf,
  NO_USAGE,
  originalChecks,
  overriddenChecks,
  overriddenVerdict,
  runsInWorker,
  stoppedBy,
} from '@evalfarm/shared';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type StoredTrial, type TrialStatus, trialsOf } from '../store/trials.ts';

/** A trial as it appears in exports and JSON output. Users' scripts rely on these fields. */
export interface TrialRecord {
  run: string;
  /** In ISO 8601. */
  runStarted: string;
  /** How many trials the run has, so that a reader can tell whether a file holds them all. */
  runTrials: number;
  trial: string;
  suite: string;
  test: string;
  tags: string[];
  definition: Definition | null;
  agent: string;
  agentVersion: string | null;
  /** A hash of the agent's command, settings and files. */
  agentDefinition: string | null;
  model: string | null;
  /** What the provider called the model, if it said. */
  modelId?: string;
  repeat: number;
  status: TrialStatus;
  ended: Ended | null;
  score: number | null;
  passed: boolean | null;
  checks: CheckResult[];
  error: { kind: ErrorKind; message: string } | null;
  turns: number | null;
  usage: Usage | null;
  /** The tokens of all attempts. Only if earlier or cancelled ones add to `usage`. */
  totalUsage?: Usage;
  /** The cost of all attempts, not only the one that counts. */
  costUsd: number | null;
  /** The same and, if another trial did the work, what that cost. */
  workCostUsd: number | null;
  /** The cost of the judge's calls, which is a part of neither of those. */
  judgeCostUsd: number | null;
  /** Null if that says nothing: the model was offered no tool, or the test needs only an answer. */
  calledTool: boolean | null;
  attempts: number;
  worker: string | null;
  durationMs: number | null;
  waitedMs: number | null;
  notes: string[];
  /** Signs that the agent cheated. They are no part of the score. */
  flags: Flag[];
  /** Null only for a trial imported from a file that gave no limits. */
  limits: Limits | null;
  image: string | null;
  scripted: boolean;
  /** The workspace was graded whole, but was too large to store, so the trial cannot be regraded. */
  snapshotTooLarge: boolean;
  /** Only if a stopping rule chose the run's trials: its kind. */
  stoppedBy?: StoppingRule['kind'];
  /** That rule cancelled it. */
  unneeded?: boolean;
  /** Only with adaptive repeats: the trial's weight in the mean of its test and target. */
  weight?: number;
  /** In a regrade, or for a reused trial: the trial that ran the agent. */
  workOf?: string;
  /** The work is from another sweep, by `--reuse`. */
  reused?: boolean;
  /** Only if a person has overridden a verdict. `score`, `passed` and `checks` include these, and `original` does not. */
  overrides?: Override[];
  original?: Verdict;
  /** Only if a person has set its test aside, so that no figure counts it. */
  setAside?: Decision;
}

export function trialRecord(run: Run, trial: StoredTrial): TrialRecord {
  const test = run.tests[trial.test] as PlannedTest;
  const { agent, agentDefinition, model, scripted, spec } = run.targets[trial.target] as Run['targets'][number];
  const { result } = trial;
  const scored = result?.outcome.status === 'scored' ? result.outcome : undefined;
  const failed = result?.outcome.status === 'error' ? result.outcome : undefined;
  const rule = stoppedBy(run.origin);
  const modelId = modelIdOf(result?.ranWith, model);
  const setAside = run.setAside?.[trial.test];
  const totalUsage = totalUsageOf(trial);
  const graded: TrialRecord = {
    run: run.id,
    runStarted: new Date(run.createdAt).toISOString(),
    runTrials: Math.max(run.trials, run.origin.exportedTrials ?? 0),
    trial: trial.id,
    suite: test.suite,
    test: test.name,
    tags: test.tags,
    definition: test.definition,
    agent,
    // In a fleet that is being upgraded, a worker may have another version than the plan names.
    agentVersion: result && runsInWorker(spec) ? (result.agentVersion ?? null) : agentVersionOf(spec),
    agentDefinition,
    model,
    repeat: trial.repeat,
    status: trial.status,
    ended: scored?.ended ?? null,
    score: scored?.score ?? null,
    passed: scored?.passed ?? null,
    checks: scored?.checks ?? [],
    error: failed ? { kind: failed.kind, message: failed.message } : null,
    turns: result?.turns ?? null,
    usage: result?.usage ?? null,
    costUsd: trial.costUsd,
    workCostUsd: trial.workCostUsd,
    judgeCostUsd: trial.judgeCostUsd,
    calledTool: result?.calledTool ?? null,
    attempts: trial.attempts,
    worker: result?.worker ?? null,
    durationMs: result?.durationMs ?? null,
    waitedMs: result?.waitedMs ?? null,
    notes: result?.notes ?? [],
    flags: result?.flags ?? [],
    limits: result?.limits ?? test.limits,
    image: result?.image ?? null,
    scripted,
    snapshotTooLarge: result?.snapshotTooLarge ?? false,
    ...(modelId && { modelId }),
    ...(rule && { stoppedBy: rule }),
    ...(trial.status === 'cancelled' && trial.unneeded === 1 && { unneeded: true }),
    ...(rule === 'adaptive-repeats' && { weight: trial.weight }),
    ...(trial.workOf !== null && { workOf: trial.workOf }),
    ...(trial.reuse && { reused: true }),
    ...(totalUsage && { totalUsage }),
    ...(trial.imported && JSON.parse(trial.imported)),
    ...(setAside && { setAside }),
  };
  return trial.overrides ? withOverrides(graded, JSON.parse(trial.overrides)) : graded;
}

/** An imported trial has its own among its fields. */
function totalUsageOf(trial: StoredTrial): Usage | undefined {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, estimated, imported, result } = trial;
  const counted = result?.usage ?? NO_USAGE;
  if (imported || inputTokens + outputTokens <= counted.inputTokens + counted.outputTokens) return undefined;
  return { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, estimated: Boolean(estimated) };
}

function withOverrides(graded: TrialRecord, overrides: Override[]): TrialRecord {
  const { score, passed, checks } = graded;
  return {
    ...graded,
    ...overriddenVerdict(checks, overrides),
    checks: overriddenChecks(checks, overrides),
    overrides,
    original: { score, passed } as Verdict,
  };
}

/** The trial as it was graded. */
export function withoutOverrides({ overrides = [], original, setAside: _, ...record }: TrialRecord): TrialRecord {
  return { ...record, ...original, checks: originalChecks(record.checks, overrides) };
}

export function* recordsOf(store: Store, run: Run): Generator<TrialRecord> {
  for (const trial of trialsOf(store, run.id)) yield trialRecord(run, trial);
}

export function describeCheck({ name, reason }: TrialRecord['checks'][number]): string {
  return reason ? `${name}: ${reason}` : name;
}

/** One line for each failed check. */
export function describeFailures({ checks }: Pick<TrialRecord, 'checks'>): string {
  return checks
    .filter(({ score }) => score < 1)
    .map(describeCheck)
    .join('\n');
}
