// An environment of a task: the agent's, or a separate verifier's.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type BlobHash, DEFAULT_LIMITS, GiB, type Limits, MiB, type TestSpec, UserError } from '@evalfarm/shared';
import { storeBuildContext } from '../../dockerfile.ts';
import { readFolder, storeFiles } from '../../files.ts';
import { type Composed, loadCompose } from './compose/load.ts';
import type { HarborEnvironment } from './config.ts';
import type { Task } from './task.ts';

/** Harbor applies no limit where a task sets none. evalfarm always has limits, so these are generous. */
const HARBOR_DEFAULT_LIMITS: Limits = {
  ...DEFAULT_LIMITS,
  timeoutMs: 3_600_000,
  maxTurns: 500,
  memoryBytes: 4 * GiB,
  diskBytes: 10 * GiB,
  processes: 4096,
};

/** `context` is the folder that defines it. `files` go to the working folder. */
export async function environmentOf(
  task: Task,
  context: string,
  environment: HarborEnvironment,
): Promise<{ image: TestSpec['image']; files?: BlobHash; composed?: Composed }> {
  const composed = await loadCompose(context, environment, task);
  if (composed) return { image: composed.image, composed };
  const { folder, blobs } = task;
  const { docker_image: prebuilt } = environment;
  const dockerfile = join(context, 'Dockerfile');
  // With no Dockerfile beside a prebuilt image, the files of environment/ go to the working folder.
  const hasFiles = context === join(folder, 'environment') && !existsSync(dockerfile);
  if (prebuilt)
    return { image: prebuilt, files: hasFiles ? await storeFiles(readFolder(context), blobs, context) : undefined };
  if (!existsSync(dockerfile))
    throw new UserError(`${folder} has neither environment/Dockerfile nor environment.docker_image.`);
  return { image: { context: await storeBuildContext(dockerfile, folder, blobs) } };
}

export function limitsOf(
  { cpus, memory, memory_mb, storage, storage_mb }: HarborEnvironment,
  timeoutSeconds?: number,
): Limits {
  return {
    ...HARBOR_DEFAULT_LIMITS,
    timeoutMs: timeoutSeconds ? 1000 * timeoutSeconds : HARBOR_DEFAULT_LIMITS.timeoutMs,
    cpus: cpus ?? HARBOR_DEFAULT_LIMITS.cpus,
    memoryBytes: memory_mb ? memory_mb * MiB : (memory ?? HARBOR_DEFAULT_LIMITS.memoryBytes),
    diskBytes: storage_mb ? storage_mb * MiB : (storage ?? HARBOR_DEFAULT_LIMITS.diskBytes),
  };
}
