import { readFileSync } from 'node:fs';
import { clip, DEFAULT_LIMITS, GiB, type Limits } from '@evalfarm/shared';
import { AGENT_DIR, WORKSPACE } from '../guest/layout.ts';
import type { Image } from './container.ts';
import type { Engine } from './engine.ts';
import { Sandbox } from './sandbox.ts';

export interface Install {
  script: string;
  /** An agent's files, which its script may need. */
  agentFiles?: Buffer;
}

const INSTALL_LIMITS: Limits = {
  ...DEFAULT_LIMITS,
  timeoutMs: 30 * 60_000,
  memoryBytes: 8 * GiB,
  diskBytes: 32 * GiB,
  processes: 4096,
};
/** In memory, so that it stays out of the image. */
const CA_FILE = '/dev/shm/ca.pem';
const CA_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'PIP_CERT', 'SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO'];
const SYSTEM_CA_FILE = '/etc/ssl/certs/ca-certificates.crt';

/** Runs an install script as root, with network, and keeps the container as the image `tag`. */
export async function installInto(
  engine: Engine,
  base: { image: Image; runtimeVolume: string },
  install: Install,
  tag: string,
  signal: AbortSignal,
): Promise<void> {
  const limits = { ...INSTALL_LIMITS, cpus: engine.facts.cpus };
  const spec = { ...base, limits, user: 'root', workdir: WORKSPACE, network: engine.facts.buildNetwork };
  using sandbox = await Sandbox.start(engine, spec, signal);
  if (install.agentFiles) await sandbox.put(install.agentFiles, { folder: AGENT_DIR });
  const env = {
    DEBIAN_FRONTEND: 'noninteractive',
    EVALFARM_AGENT_DIR: AGENT_DIR,
    ...(await lendCertificates(sandbox)),
  };
  const result = await sandbox.exec({ command: `set -e; ${install.script}`, env, timeoutMs: limits.timeoutMs });
  if (result.exitCode !== 0) {
    throw new Error(
      `the install script exited with ${result.exitCode}: ${clip((result.stdout + result.stderr).trim(), 1500)}`,
    );
  }
  await sandbox.stopProcesses();
  const [repo, version] = tag.split(':');
  await sandbox.container.commit({ repo, tag: version });
}

/** Behind a proxy that inspects TLS, package managers need the certificates that this worker was given. */
async function lendCertificates(sandbox: Sandbox): Promise<Record<string, string>> {
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  if (!extra) return {};
  const own = await sandbox.read(SYSTEM_CA_FILE).catch(() => '');
  await sandbox.write(CA_FILE, `${own}\n${readFileSync(extra, 'utf8')}`);
  return Object.fromEntries(CA_VARIABLES.map((name) => [name, CA_FILE]));
}
