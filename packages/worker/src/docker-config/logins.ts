// Finds the user's login for a registry, as the Docker CLI does.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { clip, formatDuration, lastLine, messageOf, tryJson } from '@evalfarm/shared';
import * as z from 'zod';
import { type DockerConfig, readDockerConfig } from './config-file.ts';

/** As the Engine API takes it. */
export interface Login {
  serveraddress: string;
  username?: string;
  password?: string;
  identitytoken?: string;
  registrytoken?: string;
}

export interface LoginSearch {
  login?: Login;
  /** Why the search failed, if it did. A public image is then still pulled. */
  problem?: string;
}

/** The name under which `docker login` keeps Docker Hub's login. */
const HUB_KEY = 'https://index.docker.io/v1/';
const HUB = 'docker.io';
const HUB_HOSTS = [HUB, 'index.docker.io', 'registry-1.docker.io'];
const HELPER_TIMEOUT_MS = 60_000;

const helperReplySchema = z.object({ Username: z.string(), Secret: z.string() });

/** The host, with its port, that an image's name starts with. */
export function registryOf(image: string): string {
  const [first = '', ...rest] = image.split('/');
  return rest.length > 0 && (/[.:A-Z]/.test(first) || first === 'localhost') ? first : HUB;
}

export async function loginFor(registry: string, signal: AbortSignal, env = process.env): Promise<LoginSearch> {
  const serveraddress = HUB_HOSTS.includes(registry) ? HUB_KEY : registry;
  try {
    const config = readDockerConfig(env);
    const helper = config.credHelpers?.[serveraddress] ?? config.credsStore;
    const found = helper ? await askHelper(helper, serveraddress, env, signal) : fromFile(config, serveraddress);
    return found ? { login: { serveraddress, ...found } } : {};
  } catch (error) {
    signal.throwIfAborted();
    return { problem: messageOf(error) };
  }
}

/** The logins for these images' registries and no other, by the address of each. */
export async function loginsForImages(images: string[], signal: AbortSignal): Promise<Record<string, Login>> {
  const searches = await Promise.all([...new Set(images.map(registryOf))].map((one) => loginFor(one, signal)));
  return Object.fromEntries(searches.flatMap(({ login }) => (login ? [[login.serveraddress, login]] : [])));
}

function fromFile({ auths }: DockerConfig, address: string): Omit<Login, 'serveraddress'> | undefined {
  // Older clients wrote a URL.
  const hostOf = (key: string): string => key.replace(/^https?:\/\/|\/.*/g, '');
  const entries = Object.entries(auths ?? {});
  const [, entry] =
    entries.find(([key]) => key === address) ?? entries.find(([key]) => hostOf(key) === hostOf(address)) ?? [];
  const { auth, ...given } = entry ?? {};
  const [, username, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(auth ?? '', 'base64').toString()) ?? [];
  const fields = Object.entries({ ...given, ...(username && { username, password }) }).filter(([, value]) => value);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

async function askHelper(
  helper: string,
  address: string,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<Omit<Login, 'serveraddress'> | undefined> {
  const program = `docker-credential-${helper}`;
  const running = promisify(execFile)(program, ['get'], { env, signal, timeout: HELPER_TIMEOUT_MS });
  running.child.stdin?.on('error', () => {}).end(address);
  const { stdout } = await running.catch(({ code, killed, stdout = '', stderr = '' }) => {
    if (/credentials not found/i.test(stdout + stderr)) return { stdout: undefined };
    if (code === 'ENOENT') throw new Error(`${program} is not on the PATH`);
    if (killed) throw new Error(`${program} gave no answer in ${formatDuration(HELPER_TIMEOUT_MS)}`);
    // A helper gives its reason on stdout, where it also gives a login.
    const reason = stdout.includes('Secret') ? stderr : stdout + stderr;
    throw new Error(`${program} failed: ${clip(lastLine(reason), 300)}`);
  });
  if (stdout === undefined) return undefined;
  const reply = helperReplySchema.safeParse(tryJson(stdout)).data;
  if (!reply) throw new Error(`${program} gave no Username and Secret`);
  if (!reply.Secret) return undefined;
  return reply.Username === '<token>'
    ? { identitytoken: reply.Secret }
    : { username: reply.Username, password: reply.Secret };
}
