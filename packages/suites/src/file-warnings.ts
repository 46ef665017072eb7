import { resolve } from 'node:path';
import { type FileEntry, type FileSet, KiB, shortList } from '@evalfarm/shared';
import { gitIgnoreMatcher } from './git/gitignore.ts';
import { hasSecretName, holdsSecret } from './secrets.ts';

/** Git's own files, and the harness that ai-eval puts there. */
const NOT_THE_USERS = /(^|\/)(\.git|\.evalfarm)\//;
const TEMPLATE = /[._-](example|sample|template|dist)$/i;
/** Projects commit these for their settings, so in a repository only their content tells. */
const TEMPLATE_OR_SETTINGS = new RegExp(
  `${TEMPLATE.source}|(^|/)(\\.npmrc|\\.yarnrc\\.yml|\\.envrc|evalfarm\\.yaml)$`,
  'i',
);
/** Files of keys and settings are small, and searching large ones would slow down every run. */
const MAX_SEARCHED_BYTES = 32 * KiB;

/** Warns of the files in a test's folder that its author may not know the agent gets. */
export function fileWarnings(folder: string, files: FileSet): string[] {
  const own = [...files].filter(([path]) => !NOT_THE_USERS.test(path));
  if (own.length === 0) return [];
  const secret = secretsAmong(own, TEMPLATE);
  const isIgnored = gitIgnoreMatcher(resolve(folder));
  const warned = new Set(secret);
  const ignored = own.flatMap(([path]) => (!warned.has(path) && isIgnored(path) ? path : []));
  return [
    secret.length > 0 &&
      `${folder} gives the agent, and so its model, what looks like a secret: ${shortList(secret, 5)}. Remove it or, if it is made up, move it into the test's "files" field.`,
    ignored.length > 0 &&
      `${folder} gives the agent what git ignores, and so what another clone lacks: ${shortList(ignored, 5)}. Remove it, or keep it with "git add --force".`,
  ].filter((warning) => warning !== false);
}

/** Does not name the test, so that all tests of a repository give one warning. */
export function committedFileWarnings(repository: string, files: FileSet): string[] {
  const secret = secretsAmong([...files], TEMPLATE_OR_SETTINGS);
  if (secret.length === 0) return [];
  return [
    `${repository} gives the agent, and so its model, what looks like a secret: ${shortList(secret, 5)}. If it is real, leave it out with "exclude".`,
  ];
}

function secretsAmong(files: [string, FileEntry][], harmlessName: RegExp): string[] {
  return files.flatMap(([path, entry]) => {
    const hasKey = 'bytes' in entry && entry.bytes.length <= MAX_SEARCHED_BYTES && holdsSecret(entry.bytes, []);
    return hasKey || (hasSecretName(path) && !harmlessName.test(path)) ? path : [];
  });
}
