import { randomUUID } from 'node:crypto';
import type { ModelRoute } from '@evalfarm/models';
import type { ModelAccess, RunState, Throttle } from '@evalfarm/models/gateway';
import {
  type AttemptEvent,
  type AttemptResult,
  BlobSet,
  type Conditions,
  CutOff,
  compress,
  Fault,
  type Flag,
  type Logger,
  NO_USAGE,
  needsContainer,
  type Outcome,
  OWN_AGENT_VERSIONS,
  outcomeOf,
  parseTrace,
  type RedisKeys,
  runsInWorker,
  SCORING_VERSION,
  type Trace,
  type TrialJob,
  type Usage,
} from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import type { Dispatcher } from 'undici';
import type { Slot } from '../fleet/dispatcher.ts';
import { oncePerRun } from '../fleet/once-per-run.ts';
import type { FinishedAttempt } from '../fleet/result-upload.ts';
import { TraceSender } from '../fleet/trace-sender.ts';
import { flagAttempt } from '../integrity/flag-attempt.ts';
import { WorkspaceRecord } from '../snapshots/record.ts';
import { storeCollected, storeWorkspace } from '../snapshots/stored.ts';
import { type Attempt, checksOnlyAnswers, type Evidence, newEvidence, type WorkerResources } from './attempt.ts';
import { bytesIfAny, type RunBlobs } from './blobs.ts';
import { Control, controlResultSchema } from './control.ts';
import { regrade } from './regrade.ts';
import { runSteps, runTrial } from './trial.ts';
import { TrialModels } from './trial-models.ts';

export interface AttemptResources extends WorkerResources {
  workerId: string;
  log: Logger;
  redis: Redis;
  keys: RedisKeys;
  http: Dispatcher;
  blobsOf(run: string, signal: AbortSignal): RunBlobs;
  routeOf(model: string): ModelRoute;
  throttleOf(model: string): Throttle;
  declineModel(model: string, reason: string): Promise<boolean>;
  report(event: AttemptEvent): Promise<unknown>;
}

const MAX_NOTES = 100;

/** Runs one attempt at a job. However it ends, returns a result with the trace and snapshots so far. */
export async function runAttempt(
  job: TrialJob,
  resources: AttemptResources,
  slot: Slot,
  runState: RunState,
): Promise<FinishedAttempt> {
  const { signal, markStarted } = slot;
  const ids = { trial: job.trial, attempt: randomUUID(), worker: resources.workerId };
  const startedAt = Date.now();
  const reported = resources.report({ ...ids, type: 'started', at: startedAt });
  let calls = 0;
  const onSpend = (usage: Usage, costUsd: number | null, isJudge?: boolean): void => {
    void resources.report({ ...ids, type: 'call', at: Date.now(), seq: calls++, usage, costUsd, isJudge });
    runState.spend(costUsd ?? 0);
  };

  const limits = resources.engine.withinCores(job.limits);
  using workspace = new WorkspaceRecord();
  const evidence = newEvidence(workspace);
  const { redis, keys } = resources;
  const control = new Control({
    runSteps,
    shared: (key, run) => oncePerRun({ redis, keys, run: job.run, slot }, key, controlResultSchema, run),
  });
  const onNote = (note: string): void => void (evidence.notes.size < MAX_NOTES && evidence.notes.add(note));
  const models = new TrialModels(job, resources, slot);
  let model: ModelAccess | undefined;
  let preflightMs = 0;
  let calledTool: boolean | undefined;
  let flags: Flag[] | undefined;
  let stored: Trace | undefined;
  let outcome: Outcome;
  const traceSoFar = (): Trace => ({
    ...(model?.recorder.calls() ?? { turns: [], sideCalls: [] }),
    acts: evidence.agentRuns,
  });
  try {
    // A regrade's trace is in the store already.
    using _sender = job.source
      ? undefined
      : new TraceSender(redis, keys, { ...ids, startedAt }, () => ({
          ...traceSoFar(),
          unanswered: model?.recorder.unanswered() ?? [],
        }));
    // The report is awaited, so that the scheduler knows that the trial started even if it goes on to kill this worker.
    await Promise.all([reported, models.assertUsable()]);
    const blobs = resources.blobsOf(job.run, signal);
    const test = await blobs.test(job.test);
    using _memory = await resources.serviceMemory.reserveFor(test, signal);
    preflightMs = Date.now() - startedAt;
    if (job.model) {
      model = await models.openAgentModel(job.model, {
        renamesModel: job.agent.kind === 'command' && job.agent.renamesModel,
        hostedTools: test.hostedTools,
        maxCostUsd: limits.maxCostUsd,
        onSpend,
        onNote,
        onRequest: markStarted,
      });
    } else markStarted();
    const judge = job.judge && (await models.openJudge(job.judge, (usage, costUsd) => onSpend(usage, costUsd, true)));
    const attempt: Attempt = {
      ...resources,
      ...{ job, test, limits, blobs, model, judge, evidence, control, signal },
      needsContainer: needsContainer(job.agent, test),
    };
    stored = job.source && parseTrace(await bytesIfAny(blobs, job.source.trace));
    outcome = await (job.source && stored ? regrade(attempt, job.source, stored) : runTrial(attempt));
    calledTool = hasCalledTool(attempt);
    const hasNoOtherCause = outcome.status === 'scored' && outcome.ended === 'end_turn' && !outcome.passed;
    if (calledTool === false && hasNoOtherCause) onNote('the model called no tool');
    flags = await flagAttempt(attempt, (stored ?? traceSoFar()).turns, (error) =>
      resources.log.warn({ ...ids, run: job.run, stack: (error as Error).stack }, 'integrity flags may be missing'),
    );
  } catch (error) {
    if (!(error instanceof Fault) && !signal.aborted)
      resources.log.error({ ...ids, run: job.run, stack: (error as Error).stack }, 'attempt failed');
    outcome = outcomeOf(signal.aborted ? error : await reclassifyIfEngineUnhealthy(error, resources, calls), true);
  }

  const trace = stored ?? traceSoFar();
  const artifacts = new BlobSet();
  const storedWorkspace = await storeWorkspace(evidence, artifacts);
  const collected = await storeCollected(evidence, artifacts);
  const checkLogs = evidence.checkLogs.flat();
  const { durationMs, times } = evidence.phases.split(Date.now() - startedAt - preflightMs, control.spentMs);
  const result: AttemptResult = {
    attempt: ids.attempt,
    worker: ids.worker,
    startedAt,
    durationMs,
    times: job.source ? undefined : times,
    waitedMs: Math.round(model?.upstream.waitedMs ?? 0),
    outcome,
    notes: [...evidence.notes],
    flags,
    turns: trace.turns.length,
    calledTool,
    agentVersion: runsInWorker(job.agent) && !job.source ? OWN_AGENT_VERSIONS[job.agent.kind] : undefined,
    usage: model?.recorder.usage ?? NO_USAGE,
    scripted: model?.recorder.scripted ?? false,
    limits,
    image: evidence.image,
    ...conditionsOf(job, resources, models, evidence, limits.cpus),
    trace: artifacts.add(await compress(JSON.stringify(trace))),
    checkLogs: checkLogs.length > 0 ? artifacts.add(await compress(JSON.stringify(checkLogs))) : undefined,
    ...storedWorkspace,
    collected,
    missedMinimum: evidence.missedMinimum,
    patch: evidence.patch === undefined ? undefined : artifacts.add(await compress(evidence.patch)),
    artifactBytes: artifacts.bytes,
  };
  if (!job.source) return { result, artifacts };
  // A regrade keeps the original attempt's figures for the agent, and the store already has its snapshots.
  const { past: _past, trace: _trace, ...original } = job.source;
  return { result: { ...result, ...original }, artifacts };
}

function conditionsOf(
  { source }: TrialJob,
  { engine, images }: WorkerResources,
  models: TrialModels,
  evidence: Evidence,
  cpus: number,
): { ranWith?: Conditions; gradedWith: Conditions } {
  const common = { scoringVersion: SCORING_VERSION, platform: engine.info.platform, cpus };
  const { agent, judge } = models.responders();
  const gradedWith = {
    ...common,
    images: { ...(source && images.used), ...images.forVerifiers.used },
    responders: judge,
  };
  // Only its control fetches an image for a trial without a container. To record that would make reuse depend on the score.
  const ranWith = { ...common, images: evidence.image ? { ...images.used } : {}, responders: agent };
  return source ? { gradedWith } : { ranWith, gradedWith };
}

function hasCalledTool({ test, model }: Attempt): boolean | undefined {
  if (!model?.recorder.wasOfferedTools) return undefined;
  if (model.recorder.calls().turns.some(({ toolCalls }) => toolCalls.length > 0)) return true;
  return checksOnlyAnswers(test) ? undefined : false;
}

/**
 * An error caused by an unhealthy engine uses up none of the trial's retries. The exception is an attempt that has
 * called the model, since spending must stay bounded.
 */
async function reclassifyIfEngineUnhealthy(
  error: unknown,
  { health }: WorkerResources,
  calls: number,
): Promise<unknown> {
  if (!(error instanceof Fault) || error.kind !== 'sandbox' || (await health.checkHealth())) return error;
  const message = `the worker's engine is sick: ${error.message}`;
  return calls === 0 ? new CutOff(message) : new Fault('sandbox', message, true);
}
