import { type Action, clip } from '@evalfarm/shared';
import type { Image } from '../sandbox/container.ts';
import { entrypointScript, KEEP_ALIVE } from '../sandbox/entrypoint.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { RunBlobs } from './blobs.ts';

/** A test's own script failed. */
export class ScriptFailed extends Error {}

const SCRIPT_TIMEOUT_MS = 10 * 60_000;

/** `name` is for the message if it fails. */
type NamedAction = Action & { name?: string };

export function entrypointActions({ entrypoint }: Image): NamedAction[] {
  const run = entrypointScript([...entrypoint, ...KEEP_ALIVE]);
  return entrypoint.length > 0 ? [{ run, name: "the image's entry point" }] : [];
}

export async function putFiles({ files, folder, clear }: Action, sandbox: Sandbox, blobs: RunBlobs): Promise<void> {
  if (files) await sandbox.put(await blobs.bytes(files), { folder, clear });
}

export async function runActions(actions: NamedAction[], sandbox: Sandbox, blobs: RunBlobs): Promise<void> {
  for (const action of actions) {
    await putFiles(action, sandbox, blobs);
    if (!action.run) continue;
    const { exitCode, stdout, stderr } = await sandbox.exec({
      command: action.run,
      user: action.user,
      timeoutMs: SCRIPT_TIMEOUT_MS,
    });
    if (exitCode !== 0)
      throw new ScriptFailed(
        `${action.name ?? 'a setup script'} exited with ${exitCode}: ${clip((stdout + stderr).trim(), 1000)}`,
      );
  }
}
