// The Docker CLI's own settings, which say where the engine is and hold the user's logins.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { tryJson, UserError } from '@evalfarm/shared';
import * as z from 'zod';

const text = z.string().nullish();

const configSchema = z.object({
  currentContext: text,
  credsStore: text,
  credHelpers: z.record(z.string(), z.string()).nullish(),
  auths: z
    .record(
      z.string(),
      z.object({ auth: text, username: text, password: text, identitytoken: text, registrytoken: text }),
    )
    .nullish(),
});
export type DockerConfig = z.infer<typeof configSchema>;

export function configFolder(env: NodeJS.ProcessEnv): string {
  return env.DOCKER_CONFIG || join(homedir(), '.docker');
}

/** It is read anew each time, so that a running worker gets a login that has been renewed. */
export function readDockerConfig(env: NodeJS.ProcessEnv): DockerConfig {
  const file = join(configFolder(env), 'config.json');
  const written = existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
  const data = tryJson(written || '{}');
  // A parser's own message would quote the text, and so perhaps a password.
  if (data === undefined) throw new UserError(`${file} is not valid JSON`);
  const parsed = configSchema.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new UserError(`${file}: ${parsed.error.issues[0]?.path.join('.') || 'the top level'} has the wrong type`);
}
