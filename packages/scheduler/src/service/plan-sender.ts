import {
  type BlobHash,
  type BlobHolder,
  formatBytes,
  jobVersionFor,
  judgeOf,
  MAX,
  MISSING_BLOB,
  MiB,
  messageOf,
  type Plan,
  UserError,
} from '@evalfarm/shared';
import pLimit from 'p-limit';
import type { RunSettings } from '../run-submitter.ts';
import { joinBlobs } from './blob-batch.ts';
import type { Submission } from './requests.ts';

type Request = <Reply>(path: string, init: RequestInit) => Promise<Reply>;

const HASHES_AT_ONCE = 10_000;
const BATCH_BYTES = 4 * MiB;
const UPLOADS_AT_ONCE = 8;
const TRIES = 3;
/** An older scheduler would ignore `reuse`, and pay for every trial, or ignore `notify`, and never post. */
const SETTINGS_VERSION = 4;
/** No test takes less in a submission, with its two hashes, its limits and one cell. */
const MIN_BYTES_PER_TEST = 400;

/** Refuses, before they are read, more tests than any request to a scheduler could hold. */
export function assertTestsFitRequest(count: number): void {
  assertFitsRequest(count * MIN_BYTES_PER_TEST, count);
}

function assertFitsRequest(bytes: number, tests: number): void {
  if (bytes > MAX.requestBytes)
    throw new UserError(
      `The plan of these ${tests} tests is over ${formatBytes(MAX.requestBytes)}, which is the most that a scheduler takes. Split it with --test or --tag.`,
    );
}

/** Uploads the blobs that the server lacks, and then posts the plan to `path`. */
export async function sendPlan<Reply>(
  request: Request,
  path: string,
  plan: Plan,
  settings: RunSettings,
): Promise<Reply> {
  const body = submissionOf(plan, settings);
  assertFitsRequest(body.length, plan.tests.length);
  for (let tries = 1; ; tries++) {
    await uploadMissing(request, plan.blobs);
    try {
      return await request(path, { method: 'POST', body });
    } catch (error) {
      // gc has removed a blob that the server had before, and that therefore was not sent.
      if (tries === TRIES || !messageOf(error).startsWith(MISSING_BLOB)) throw error;
    }
  }
}

export function submissionOf({ blobs, notices: _, jobVersion, ...outline }: Plan, settings: RunSettings): Buffer {
  const judge = judgeOf(outline);
  const version = Math.max(
    settings.reuse || settings.notify ? SETTINGS_VERSION : 1,
    ...outline.targets.map(({ spec }) => jobVersionFor({ agent: spec, judge }, { jobVersion })),
  );
  return Buffer.from(
    JSON.stringify({ version, ...settings, ...outline, blobs: [...blobs.keys()] } satisfies Submission),
  );
}

async function uploadMissing(request: Request, blobs: BlobHolder): Promise<void> {
  const hashes = [...blobs.keys()];
  let takesBatches = true;
  for (let start = 0; start < hashes.length; start += HASHES_AT_ONCE) {
    const body = JSON.stringify(hashes.slice(start, start + HASHES_AT_ONCE));
    for (const batch of batchesOf(await request('blobs/missing', { method: 'POST', body }), blobs)) {
      if (takesBatches && batch.size > 1) {
        const reply = await request('blobs', { method: 'POST', body: joinBlobs([...batch.values()]) }).catch(() => {});
        // A scheduler of release 0.1.0 lacks that route. Any other failure happens again below, and is thrown there.
        takesBatches = Boolean(reply);
        if (takesBatches) continue;
      }
      await pLimit(UPLOADS_AT_ONCE).map(batch, ([hash, body]) => request(`blobs/${hash}`, { method: 'PUT', body }));
    }
  }
}

/** A blob that is larger than a batch comes alone. */
function* batchesOf(hashes: BlobHash[], blobs: BlobHolder): Generator<Map<BlobHash, Buffer>> {
  let [batch, bytes] = [new Map<BlobHash, Buffer>(), 0];
  for (const hash of hashes) {
    const blob = blobs.get(hash) as Buffer;
    if (batch.size > 0 && bytes + blob.length > BATCH_BYTES) {
      yield batch;
      [batch, bytes] = [new Map(), 0];
    }
    batch.set(hash, blob);
    bytes += blob.length;
  }
  if (batch.size > 0) yield batch;
}
