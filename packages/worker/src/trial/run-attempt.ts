import { randomUUID } from 'node:crypto';
import {
  type AttemptEvent,
  type AttemptResult,
  BlobSet,
  compress,
  type Logger,
  type ModelRoute,
  messageOf,
  NO_USAGE,
  type Outcome,
  type Trace,
  type TrialJob,
  type Usage,
} from '@evalfarm/shared';
import { Fault } from '../fault.ts';
import { Gateway } from '../gateway/gateway.ts';
import { pricerFor } from '../gateway/pricing.ts';
import { Recorder } from '../gateway/recorder.ts';
import type { Upstream } from '../gateway/upstream.ts';
import type { Evidence, Facilities, ModelAccess } from './attempt.ts';
import type { RunBlobs } from './blobs.ts';
import { runTrial } from './trial.ts';

export interface AttemptServices extends Facilities {
  workerId: string;
  log: Logger;
  blobsOf(run: string): RunBlobs;
  upstreamOf(model: string): Upstream;
  report(event: AttemptEvent): void;
}

export interface Finished {
  result: AttemptResult;
  artifacts: BlobSet;
}

/** Runs a job, and turns any way of ending into a result with its evidence. */
export async function runAttempt(job: TrialJob, services: AttemptServices, signal: AbortSignal): Promise<Finished> {
  const ids = { trial: job.trial, attempt: randomUUID(), worker: services.workerId };
  const startedAt = Date.now();
  services.report({ ...ids, type: 'started', at: startedAt });
  let calls = 0;
  const onSpend = (usage: Usage, costUsd: number | null): void =>
    services.report({ ...ids, type: 'call', at: Date.now(), seq: calls++, usage, costUsd });

  const limits = { ...job.limits, cpus: Math.min(job.limits.cpus, services.engine.facts.cpus) };
  const evidence: Evidence = { acts: [], snapshots: [], notes: new Set() };
  let model: ModelAccess | undefined;
  let outcome: Outcome;
  try {
    const blobs = services.blobsOf(job.run);
    model = job.model === null ? undefined : await accessModel(services.upstreamOf(job.model), job, onSpend);
    outcome = await runTrial({
      ...services,
      job,
      test: await blobs.test(job.test),
      limits,
      blobs,
      model,
      evidence,
      signal,
    });
  } catch (error) {
    if (!(error instanceof Fault) && !signal.aborted)
      services.log.error({ ...ids, run: job.run, err: error }, 'attempt failed');
    const { kind, retryable } = error instanceof Fault ? error : { kind: 'worker' as const, retryable: true };
    outcome = { status: 'error', kind, retryable, message: messageOf(error) };
  }

  const trace: Trace = { turns: model?.recorder.turns ?? [], acts: evidence.acts };
  const artifacts = new BlobSet();
  const result: AttemptResult = {
    attempt: ids.attempt,
    worker: ids.worker,
    startedAt,
    durationMs: Date.now() - startedAt,
    outcome,
    notes: [...evidence.notes],
    turns: trace.turns.length,
    usage: model?.recorder.usage ?? NO_USAGE,
    scripted: model?.recorder.scripted ?? false,
    limits,
    image: evidence.image,
    trace: artifacts.add(await compress(JSON.stringify(trace))),
    snapshots: evidence.snapshots.map((snapshot) => artifacts.add(snapshot)),
    artifactBytes: artifacts.bytes,
  };
  return { result, artifacts };
}

async function accessModel(
  upstream: Upstream,
  job: TrialJob,
  onSpend: (usage: Usage, costUsd: number | null) => void,
): Promise<ModelAccess> {
  const route: ModelRoute = upstream.route;
  const recorder = new Recorder(await pricerFor(route, job.price), onSpend);
  return { route, recorder, gateway: new Gateway(upstream, recorder) };
}
