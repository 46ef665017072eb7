import { type Action, clip, shellQuote } from '@evalfarm/shared';
import type { Image } from '../sandbox/container.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { RunBlobs } from './blobs.ts';

/** A test's own script failed. */
export class ScriptFailed extends Error {}

const SCRIPT_TIMEOUT_MS = 10 * 60_000;

/** An entry point ends by running its arguments. It runs in the background, so that it does not block the trial. */
export function entrypointActions({ entrypoint }: Image): Action[] {
  return entrypoint.length > 0 ? [{ run: `${entrypoint.map(shellQuote).join(' ')} sh -c 'sleep infinity' &` }] : [];
}

export async function putFiles({ files, folder, clear }: Action, sandbox: Sandbox, blobs: RunBlobs): Promise<void> {
  if (files) await sandbox.put(await blobs.bytes(files), { folder, clear });
}

export async function runActions(actions: Action[], sandbox: Sandbox, blobs: RunBlobs): Promise<void> {
  for (const action of actions) {
    await putFiles(action, sandbox, blobs);
    if (!action.run) continue;
    const { exitCode, stdout, stderr } = await sandbox.exec({
      command: action.run,
      user: action.user,
      timeoutMs: SCRIPT_TIMEOUT_MS,
    });
    if (exitCode !== 0)
      throw new ScriptFailed(`a setup script exited with ${exitCode}: ${clip((stdout + stderr).trim(), 1000)}`);
  }
}
