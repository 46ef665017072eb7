// Puts a step's artifacts into its verifier's container, each at the path that it came from.
import { posix } from 'node:path';
import { type Artifact, archiveEntries, KiB, readCapped } from '@evalfarm/shared';
import * as z from 'zod';
import { RelayError } from '../sandbox/relay-client.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { makeArchive } from '../snapshots/archive.ts';
import type { Spool } from '../snapshots/spool.ts';
import { ScriptFailed } from '../trial/actions.ts';
import { copyTree } from './copy-tree.ts';
import { Omissions } from './omissions.ts';

const refusalSchema = z.string().nullable();

/** The disk space that the artifacts take once they are unpacked. */
export async function unpackedBytes(collected: Spool): Promise<number> {
  let bytes = 0;
  for await (const { header } of archiveEntries(collected.stream())) bytes += header.size;
  return bytes;
}

export async function placeArtifacts(artifacts: Artifact[], collected: Spool, sandbox: Sandbox): Promise<void> {
  sandbox.noteAgentFiles();
  for (const artifact of artifacts) {
    await place(artifact, collected, sandbox).catch((error) => {
      // A mount is in the way. The control shows whether the task or the agent aimed at it.
      const isMount = error instanceof RelayError && ['EBUSY', 'EROFS', 'EXDEV'].includes(error.code ?? '');
      throw isMount ? new ScriptFailed(`the artifact ${artifact.source} could not be placed: ${error.message}`) : error;
    });
  }
}

async function place({ source, destination }: Artifact, collected: Spool, sandbox: Sandbox): Promise<void> {
  const note = (text: string): void => sandbox.spec.onNote?.(text);
  const omissions = new Omissions(source);
  let kind: string | undefined;
  using archive = await makeArchive(async (tar) => {
    kind = await copyTree(collected, tar, { from: destination, to: posix.basename(source), onOmitted: omissions.add });
  });
  omissions.report(note);
  if (!kind) return;
  const refusal = await sandbox.transfer(
    `/artifact?${new URLSearchParams({ path: source, kind })}`,
    archive.stream(),
    async (reply) => refusalSchema.parse(JSON.parse((await readCapped(reply, 16 * KiB)).toString())),
  );
  if (refusal) note(`the verifier did not get the artifact ${source}: ${refusal}`);
}
