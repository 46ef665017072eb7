import type { CheckResult, Ended, ErrorKind, Limits, Usage } from '@evalfarm/shared';
import type { PlannedTest } from '../plan.ts';
import type { Run } from '../store/runs.ts';
import type { StoredTrial, TrialStatus } from '../store/trials.ts';
import { versionOf } from '../targets/agents.ts';

/** A trial as users get it. Scripts rely on these fields. */
export interface TrialRecord {
  run: string;
  trial: string;
  suite: string;
  test: string;
  agent: string;
  agentVersion: string | null;
  model: string | null;
  repeat: number;
  status: TrialStatus;
  ended: Ended | null;
  score: number | null;
  passed: boolean | null;
  checks: CheckResult[];
  error: { kind: ErrorKind; message: string } | null;
  turns: number | null;
  usage: Usage | null;
  /** Of every attempt, not only the one that counts. */
  costUsd: number | null;
  attempts: number;
  worker: string | null;
  durationMs: number | null;
  waitedMs: number | null;
  notes: string[];
  limits: Limits;
  image: string | null;
  scripted: boolean;
}

export function trialRecord(run: Run, trial: StoredTrial): TrialRecord {
  const test = run.tests[trial.test] as PlannedTest;
  const { agent, model, scripted, spec } = run.targets[trial.target] as Run['targets'][number];
  const { result } = trial;
  const scored = result?.outcome.status === 'scored' ? result.outcome : undefined;
  const failed = result?.outcome.status === 'error' ? result.outcome : undefined;
  return {
    run: run.id,
    trial: trial.id,
    suite: test.suite,
    test: test.name,
    agent,
    agentVersion: versionOf(spec),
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
    attempts: trial.attempts,
    worker: result?.worker ?? null,
    durationMs: result?.durationMs ?? null,
    waitedMs: result?.waitedMs ?? null,
    notes: result?.notes ?? [],
    limits: result?.limits ?? test.limits,
    image: result?.image ?? null,
    scripted,
  };
}
