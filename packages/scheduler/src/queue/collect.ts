import type { Store } from '@evalfarm/results';
import {
  type AttemptResult,
  attemptEventSchema,
  attemptResultSchema,
  DEFAULT_LIMITS,
  emptyResult,
  groupBy,
  MiB,
  tracePieceSchema,
  tryJson,
} from '@evalfarm/shared';
import type { Queue } from 'bullmq';
import { releaseReservations } from './memory-budget.ts';
import { parseJobId, type Queues } from './queues.ts';
import readScript from './read-completed.lua?raw';
import { type JobResult, recordResults, type TrialUpdate } from './record.ts';
import removeScript from './remove-completed.lua?raw';
import removePiecesScript from './remove-trace-pieces.lua?raw';

interface CompletedJob {
  queue: Queue;
  jobId: string;
  result: AttemptResult;
}

type FoundJob = [queueIndex: number, jobId: string, resultJson: string | null];

export interface Collected {
  updates: TrialUpdate[];
  spentUsd: number;
  /** True if Redis held no more results, events or pieces than this batch. */
  isDrained: boolean;
}

const JOBS_PER_BATCH = 500;
const EVENTS_PER_BATCH = 5000;
const PIECES_PER_BATCH = 2000;
const BYTES_PER_BATCH = 32 * MiB;

/** Moves one batch of results, events and pieces of live traces from Redis into the store. Nothing leaves Redis before it is committed. */
export async function collect(store: Store, queues: Queues): Promise<Collected> {
  const { redis, keys } = queues;
  const { completed, hasMore } = await readCompletedJobs(queues);
  // Events are read after results, so that the cost of every call of a result is stored no later than the result.
  const [entries, pieceTexts] = await Promise.all([
    redis.xrange(keys.events, '-', '+', 'COUNT', EVENTS_PER_BATCH),
    redis.lrange(keys.tracePieces, 0, PIECES_PER_BATCH - 1),
  ]);
  const hasMoreEvents = entries.length === EVENTS_PER_BATCH;
  if (hasMoreEvents) completed.length = 0;
  if (completed.length + entries.length + pieceTexts.length === 0) return { updates: [], spentUsd: 0, isDrained: true };

  const jobResults = await Promise.all(
    completed.map(async ({ jobId, result }): Promise<JobResult> => {
      const artifacts = result.artifactBytes ? await redis.hgetallBuffer(keys.artifacts(result.attempt)) : {};
      return { ...parseJobId(jobId), result, artifacts: Object.entries(artifacts) };
    }),
  );
  const events = entries.flatMap(([, [, json = '']]) => attemptEventSchema.safeParse(tryJson(json)).data ?? []);
  const pieces = pieceTexts.flatMap((json) => tracePieceSchema.safeParse(tryJson(json)).data ?? []);
  const updates = recordResults(store, events, jobResults, pieces);

  await Promise.all([
    entries.length > 0 && redis.xdel(keys.events, ...entries.map(([id]) => id)),
    pieceTexts.length > 0 && removePieces(queues, pieceTexts),
    releaseReservations(
      queues,
      completed.map(({ result }) => result.attempt),
    ),
    ...[...groupBy(completed, ({ queue }) => [queue])].map(([queue, jobs]) => removeCompleted(queues, queue, jobs)),
  ]);
  const spentUsd = events.reduce((sum, event) => sum + ((event.type === 'call' && event.costUsd) || 0), 0);
  return { updates, spentUsd, isDrained: !hasMore && !hasMoreEvents && pieceTexts.length < PIECES_PER_BATCH };
}

async function removePieces({ redis, keys }: Queues, texts: string[]): Promise<void> {
  const bytes = texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  await redis.eval(removePiecesScript, 2, keys.tracePieces, keys.traceBytes, texts.length, bytes);
}

/** Faster than BullMQ's removal, which takes one job at a time and looks for parents and children that ours lack. */
async function removeCompleted({ redis }: Queues, queue: Queue, jobs: CompletedJob[]): Promise<void> {
  const jobIds = jobs.map(({ jobId }) => jobId);
  const names = ['completed', ...jobIds].map((name) => queue.toKey(name));
  await redis.eval(removeScript, names.length, ...names, ...jobIds);
}

async function readCompletedJobs(queues: Queues): Promise<{ completed: CompletedJob[]; hasMore: boolean }> {
  const open = queues.all();
  const prefixes = open.map((queue) => queue.toKey(''));
  const [hasMore, found] = (await queues.redis.eval(readScript, 0, JOBS_PER_BATCH, ...prefixes)) as [0 | 1, FoundJob[]];
  const all = found.map(([index, jobId, json]) => ({
    queue: open[index] as Queue,
    jobId,
    result: parseResult(json ?? ''),
  }));
  let bytes = 0;
  const completed = all.filter(({ result }) => {
    const fits = bytes < BYTES_PER_BATCH;
    bytes += result.artifactBytes;
    return fits;
  });
  return { completed, hasMore: hasMore === 1 || completed.length < all.length };
}

/** A result that cannot be parsed becomes a retryable error, so that one bad worker cannot stop the scheduler. */
function parseResult(json: string): AttemptResult {
  const parsed = attemptResultSchema.safeParse(tryJson(json));
  if (parsed.success) return parsed.data;
  const message = 'a worker sent a result that the scheduler cannot read; are their versions the same?';
  return emptyResult('unknown', DEFAULT_LIMITS, { status: 'error', kind: 'worker', message, retryable: true });
}
