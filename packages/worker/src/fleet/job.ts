import { RunState } from '@evalfarm/models/gateway';
import {
  type AttemptEvent,
  emptyResult,
  JOB_VERSION,
  jobSchema,
  type Logger,
  type Outcome,
  outcomeOf,
  queueModel,
  type RedisKeys,
  type TrialJob,
} from '@evalfarm/shared';
import type { Job } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Slot } from './dispatcher.ts';
import type { Heartbeat } from './heartbeat.ts';
import type { FinishedAttempt, ResultUploader } from './result-upload.ts';

export interface JobResources {
  workerId: string;
  redis: Redis;
  keys: RedisKeys;
  log: Logger;
  heartbeat: Heartbeat;
  uploader: ResultUploader;
  report(event: AttemptEvent): Promise<unknown>;
  attempt(job: TrialJob, slot: Slot, runState: RunState): Promise<FinishedAttempt>;
  onEnded(outcome: Outcome): void;
}

/** Parses a queued job, runs one attempt, and puts the result and artifacts into Redis. */
export async function processJob(queued: Job, slot: Slot, resources: JobResources): Promise<void> {
  const { workerId: worker, redis, keys, heartbeat, uploader } = resources;
  const { data: job, error } = jobSchema.safeParse(queued.data);
  if (!job) {
    const { version } = queued.data;
    const reason =
      version > JOB_VERSION
        ? `it is too old for a job of format ${version}, and reads formats up to ${JOB_VERSION}`
        : `it cannot read a job's "${error?.issues[0]?.path.join('.')}"`;
    return heartbeat.decline(queueModel(queued.queueName), `${reason}. Give it the scheduler's evalfarm`);
  }
  const judgeProblem = job.judge && heartbeat.reasonToDecline(job.judge.id);
  if (judgeProblem) return heartbeat.decline(queueModel(queued.queueName), `it cannot call the judge: ${judgeProblem}`);
  const log = resources.log.child({ run: job.run, trial: job.trial });
  if (job.alone) await slot.waitUntilAlone();
  const runState = new RunState(redis, keys, job.run, (job.model ?? job.judge)?.id, job);
  const stopReason = await runState.reasonToStop();
  if (stopReason) return slot.complete(emptyResult(worker, job.limits, outcomeOf(stopReason, false)));

  log.info('started');
  const finished = await attemptUntilRunStops(job, slot, runState, resources);
  const { attempt, durationMs, outcome } = finished.result;
  resources.onEnded(outcome);
  try {
    slot.signal.throwIfAborted();
    log.info({ attempt, durationMs, ...outcome, checks: undefined }, 'ended');
    await uploader.send(finished, slot, log);
    await slot.complete(finished.result);
  } catch (error) {
    log.info({ attempt }, 'abandoned');
    await resources.report({ type: 'abandoned', trial: job.trial, attempt, worker, at: Date.now() });
    if (!slot.signal.aborted) throw error;
  }
}

/**
 * Aborts the attempt, and so removes its containers, if the run or the trial is stopped. What the attempt recorded
 * until then is still returned.
 */
async function attemptUntilRunStops(
  job: TrialJob,
  slot: Slot,
  runState: RunState,
  { attempt }: JobResources,
): Promise<FinishedAttempt> {
  using watch = runState.watch(slot.signal);
  const finished = await attempt(job, { ...slot, signal: watch.signal }, runState);
  if (watch.signal.aborted) finished.result.outcome = outcomeOf(watch.signal.reason, true);
  return finished;
}
