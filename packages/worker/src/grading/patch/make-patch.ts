import { isUtf8 } from 'node:buffer';
import { asFault, clip, Fault, formatBytes, MiB, messageOf } from '@evalfarm/shared';
import { isAgentsDoing } from '../../blame.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { restoreWorkspace } from '../../snapshots/restore.ts';
import type { Spool } from '../../snapshots/spool.ts';
import type { Attempt } from '../../trial/attempt.ts';
import { startGradingEnvironment } from '../../trial/environment.ts';
import functions from './git.sh?raw';

const TIMEOUT_MS = 10 * 60_000;
const MAX_PATCH_BYTES = 24 * MiB;
const MAX_BASE64_BYTES = (MAX_PATCH_BYTES / 3) * 4;
/** Not with the flag m, for which a carriage return in a file would start a line too. */
const FILE_START = /(?<=\n)(?=diff --git )/;

/** Git managed the image's files, so its failure on the agent's is the agent's. */
class NoPatch extends Error {}

/**
 * The agent's work as a git patch of the image's workspace, or why the work gives none. It is made in a container of its
 * own, so that nothing but the patch reaches the checks.
 */
export async function makePatch(attempt: Attempt, snapshot: Spool): Promise<{ patch: string } | { problem: string }> {
  using environment = await startGradingEnvironment(attempt);
  const { sandbox } = environment;
  const failure = 'the patch could not be made';
  try {
    const { exitCode, stderr } = await sandbox.exec({ command: `${functions}\nbefore`, timeoutMs: TIMEOUT_MS });
    if (exitCode !== 0)
      throw new Fault('sandbox', `${failure}: git exited with ${exitCode}: ${clip(stderr, 500)}`, true);
    await restoreWorkspace(attempt, sandbox, snapshot);
    return { patch: await readPatch(sandbox) };
  } catch (error) {
    if (!(error instanceof NoPatch || isAgentsDoing(error))) throw asFault(error, 'sandbox', failure);
    return { problem: `${failure}: ${messageOf(error)}` };
  }
}

/** A predictions file holds text, so a file in another encoding than UTF-8 is written as a binary one. */
async function readPatch(sandbox: Sandbox): Promise<string> {
  const patch = await print(sandbox, 'after; print_patch');
  if (isUtf8(patch)) return patch.toString();
  const binary = (await print(sandbox, 'print_patch binary')).toString('latin1').split(FILE_START);
  const files = patch.toString('latin1').split(FILE_START);
  return files
    .map((file, index) => {
      const bytes = Buffer.from(file, 'latin1');
      return isUtf8(bytes) ? bytes.toString() : binary[index];
    })
    .join('');
}

async function print(sandbox: Sandbox, calls: string): Promise<Buffer> {
  const request = { command: `${functions}\n${calls}`, timeoutMs: TIMEOUT_MS, maxOutputBytes: MAX_BASE64_BYTES };
  const { exitCode, stdout, stderr } = await sandbox.execAgentCode(request);
  if (exitCode !== 0) {
    // This throws if the host ran short of memory or disk.
    await sandbox.stopProcesses();
    throw new NoPatch(`git exited with ${exitCode}: ${clip(stderr.trim(), 500)}`);
  }
  if (stdout.length > MAX_BASE64_BYTES) throw new NoPatch(`it is over ${formatBytes(MAX_PATCH_BYTES)}`);
  return Buffer.from(stdout, 'base64');
}
