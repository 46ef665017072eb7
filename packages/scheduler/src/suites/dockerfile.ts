import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import dockerignore from '@balena/dockerignore';
import { type FileSet, UserError } from '@evalfarm/shared';
import { readFolder } from './files.ts';

/** A `COPY . .` must not show the agent what it is graded by. */
const SECRET = /(^|\/)(hidden\/|mcp\/|solutions\/|([^/]*\.)?eval\.[^/.]+$|\.evalfarm\/)/;

/** The Dockerfile's folder, as the engine wants it for a build. */
export function buildContext(
  dockerfile: string,
  place: string,
  isSecret = (path: string): boolean => SECRET.test(path),
): FileSet {
  if (!existsSync(dockerfile)) throw new UserError(`${place}: image.dockerfile: there is no file ${dockerfile}`);
  const folder = dirname(dockerfile);
  const ignoreFile = join(folder, '.dockerignore');
  const ignored = dockerignore({ ignorecase: false }).add(
    existsSync(ignoreFile) ? readFileSync(ignoreFile, 'utf8') : '',
  );
  const files = readFolder(folder, (path) => !isSecret(path) && !ignored.ignores(path));
  return files.set('Dockerfile', { bytes: readFileSync(dockerfile) });
}
