// Finds the engine as the Docker CLI does: DOCKER_HOST, else the context of DOCKER_CONTEXT, else the current context.
import { existsSync, readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { hashOf, parseInput, tryJson, UserError } from '@evalfarm/shared';
import Docker from 'dockerode';
import * as z from 'zod';
import { configFolder, readDockerConfig } from './config-file.ts';
import { SshAgent } from './ssh-agent.ts';

export interface Endpoint {
  /** Such as `unix:///var/run/docker.sock`. Undefined for the platform's usual socket. */
  host?: string;
  context?: string;
  /** `folder` may hold ca.pem, cert.pem and key.pem. */
  tls?: { folder: string; verifies: boolean };
}

const contextSchema = z.object({
  Endpoints: z.object({ docker: z.object({ Host: z.string(), SkipTLSVerify: z.boolean().optional() }) }),
});

export function findEndpoint(env = process.env): Endpoint {
  if (env.DOCKER_HOST) {
    const usesTls = env.DOCKER_TLS_VERIFY || env.DOCKER_CERT_PATH || env.DOCKER_HOST.endsWith(':2376');
    const folder = env.DOCKER_CERT_PATH || configFolder(env);
    return { host: env.DOCKER_HOST, ...(usesTls && { tls: { folder, verifies: true } }) };
  }
  const context = env.DOCKER_CONTEXT || currentContext(env);
  if (!context || context === 'default') return {};
  const inStore = (part: string, name: string): string =>
    join(configFolder(env), 'contexts', part, hashOf(context), name);
  const file = inStore('meta', 'meta.json');
  if (!existsSync(file))
    throw new UserError(
      `There is no Docker context "${context}" in ${configFolder(env)}. "docker context ls" lists yours.`,
    );
  const { Host, SkipTLSVerify } = parseInput(contextSchema, tryJson(readFileSync(file, 'utf8')), file).Endpoints.docker;
  const folder = inStore('tls', 'docker');
  const usesTls = SkipTLSVerify || existsSync(folder);
  return { host: Host, context, ...(usesTls && { tls: { folder, verifies: !SkipTLSVerify } }) };
}

/** The Docker CLI too goes on without a config that it may not read, such as one that `sudo docker login` left. */
function currentContext(env: NodeJS.ProcessEnv): string | null | undefined {
  try {
    return readDockerConfig(env).currentContext;
  } catch (error) {
    if (error instanceof UserError) throw error;
    return undefined;
  }
}

export function describeEndpoint({ host = '/var/run/docker.sock', context }: Endpoint): string {
  return context ? `${host} (the context "${context}")` : host;
}

export function clientFor({ host, tls }: Endpoint): Docker {
  if (!host) return new Docker();
  const [, scheme = 'tcp', rest = ''] = /^(?:(\w+):\/\/)?(.*)$/s.exec(host) ?? [];
  if (scheme === 'unix' || scheme === 'npipe') return new Docker(rest ? { socketPath: rest } : {});
  const url = URL.parse(`${scheme === 'ssh' ? 'ssh' : 'tcp'}://${rest}`);
  if (!url?.hostname || !['tcp', 'http', 'https', 'ssh'].includes(scheme))
    throw new Error('its address must be like unix:///PATH, tcp://HOST:PORT or ssh://USER@HOST');
  if (scheme === 'ssh')
    return new Docker({ protocol: 'http', host: 'docker', port: 80, agent: new SshAgent(url) } as Docker.DockerOptions);
  if (!tls) return new Docker({ protocol: 'http', host: url.hostname, port: url.port || 2375 });
  const [ca, cert, key] = ['ca.pem', 'cert.pem', 'key.pem']
    .map((name) => join(tls.folder, name))
    .map((file) => (existsSync(file) ? readFileSync(file) : undefined));
  const agent = new Agent({ keepAlive: true, rejectUnauthorized: tls.verifies, ca, cert, key });
  return new Docker({ protocol: 'https', host: url.hostname, port: url.port || 2376, agent } as Docker.DockerOptions);
}
