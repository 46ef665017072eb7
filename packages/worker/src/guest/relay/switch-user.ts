// Changes the user that the agent's commands run as, between two steps.
import { existsSync, lchownSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { SHARED_CODEX_HOME } from '../layout.ts';
import type { Account } from './account.ts';
import { FolderWriter } from './files.ts';
import { type Container, enterAccount } from './prepare.ts';
import type { SwitchUserRequest } from './protocol.ts';
import { sendChanges } from './snapshot.ts';
import { type Change, scan } from './tree.ts';

export async function switchUser(container: Container, { user, state }: SwitchUserRequest): Promise<void> {
  const { account, config, realFolders } = container;
  const realHome = (): string => realFolders.get(account.home) as string;
  const oldHome = realHome();
  // In place, since the routes and the MCP servers hold this object.
  Object.assign(account, enterAccount(user, config.env, realFolders));
  if (state.length > 0) await handOver(state, oldHome, realHome(), account);
  if (existsSync(SHARED_CODEX_HOME)) new FolderWriter(SHARED_CODEX_HOME, account).chownToOwner();
}

/** Moves paths from one home folder to another. Neither side follows a link, since the agent may have made it. */
async function handOver(paths: string[], from: string, to: string, owner: Account): Promise<void> {
  const changes: Change[] = [];
  const onChange = (change: Change): void => {
    if (paths.some((path) => `${change.name}/`.startsWith(`${path}/`))) changes.push(change);
  };
  await scan(from, new Map(), { onChange });
  if (from === to) {
    for (const { name } of changes) lchownSync(join(to, name), owner.uid, owner.gid);
    return;
  }
  const archive = new PassThrough();
  await Promise.all([
    new FolderWriter(to, owner).unpack(archive, { maxBytes: Infinity }),
    sendChanges(from, changes, archive),
  ]);
  for (const { name } of changes.toReversed()) rmSync(join(from, name), { recursive: true, force: true });
}
