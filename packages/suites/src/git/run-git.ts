import { type ExecFileException, execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname, join } from 'node:path';
import { clip, MAX, UserError } from '@evalfarm/shared';

export interface GitOptions {
  input?: Buffer | string;
  /** Uses none of the user's settings and no repository above the folder, so that every machine gives one result. */
  isolated?: boolean;
}

/** Git ran and refused. The message is git's own. */
export class GitFailed extends UserError {}

/** Git sets these for its hooks. They would point every command at the hook's repository. */
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX)$/;

/** Runs git in a folder, and returns its stdout. */
export function git(folder: string, args: string[], { input, isolated }: GitOptions = {}): Promise<Buffer> {
  const dropped = isolated ? /^GIT_(?!EXEC_PATH)/ : REPOSITORY_VARIABLES;
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !dropped.test(name))),
    // `git replace` changes what a commit holds in one clone only.
    GIT_NO_REPLACE_OBJECTS: '1',
    // Some users forbid git to find a bare repository by itself.
    ...(!isolated && isGitDir(folder) && { GIT_DIR: folder }),
    ...(isolated && {
      HOME: devNull,
      XDG_CONFIG_HOME: devNull,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ATTR_NOSYSTEM: '1',
      GIT_CEILING_DIRECTORIES: dirname(folder),
    }),
  };
  return new Promise((resolve, reject) => {
    const options = { env, encoding: 'buffer', maxBuffer: 4 * MAX.testFilesBytes } as const;
    const child = execFile('git', ['-C', folder, ...args], options, (error, stdout, stderr) =>
      error ? reject(failureOf(error, stderr.toString())) : resolve(stdout),
    );
    // Git may exit before it has read its input, and its exit code then says why.
    child.stdin?.on('error', () => {}).end(input);
  });
}

export async function gitText(folder: string, args: string[], options?: GitOptions): Promise<string> {
  return (await git(folder, args, options)).toString().replace(/\n$/, '');
}

/** For a question that git answers with "no" by failing. */
export function gitAnswer(folder: string, args: string[], options?: GitOptions): Promise<string | undefined> {
  return gitText(folder, args, options).catch((error) => {
    if (error instanceof GitFailed) return undefined;
    throw error;
  });
}

export function withoutCredentials(text: string): string {
  return text.replace(/(\bhttps?:\/\/)[^\s/]*@/g, '$1');
}

function isGitDir(folder: string): boolean {
  return ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(folder, name)));
}

function failureOf(error: ExecFileException, stderr: string): Error {
  if (error.code === 'ENOENT') return new UserError('Repositories and patches need git, which is not on the PATH.');
  const said = stderr.replace(/^(fatal|error): /gm, '').trim() || error.message;
  return new GitFailed(clip(withoutCredentials(said), 1500));
}
