import { existsSync, readFileSync } from 'node:fs';
import type { Owner } from '../pipes.ts';

export interface Account extends Owner {
  home: string;
}

function rowOf(file: string, nameOrId: string): string[] | undefined {
  const rows = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  return rows.map((row) => row.split(':')).find(([name, , id]) => name === nameOrId || id === nameOrId);
}

function idOf(nameOrId: string, row: string[] | undefined): number {
  if (nameOrId === 'root') return 0;
  if (/^\d+$/.test(nameOrId)) return Number(nameOrId);
  if (!row) throw new Error(`the image has no user or group "${nameOrId}"`);
  return Number(row[2]);
}

export function findAccount(user: string): Account {
  const [name = '', group] = user.split(':');
  const row = rowOf('/etc/passwd', name);
  const uid = idOf(name, row);
  const gid = group ? idOf(group, rowOf('/etc/group', group)) : Number(row?.[3] ?? uid);
  const ownHome = row?.[5]?.startsWith('/home/') ? row[5] : '/home/agent';
  return { uid, gid, home: uid === 0 ? '/root' : ownHome };
}
