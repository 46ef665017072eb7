import { existsSync, readdirSync, statSync } from 'node:fs';
import { UserError } from '@evalfarm/shared';
import { type FolderOptions, pathIn } from '../options.ts';

export function assertNewOrEmpty(flag: string, folder: string, options: FolderOptions): void {
  const path = pathIn(options, folder);
  if (!folder || (existsSync(path) && (!statSync(path).isDirectory() || readdirSync(path).length > 0)))
    throw new UserError(`${flag}: "${folder}" is taken. Name a folder that is new or empty.`);
}
