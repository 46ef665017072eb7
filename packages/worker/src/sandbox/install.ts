import { clip, DEFAULT_LIMITS, DEFAULT_WORKDIR, GiB, type Limits } from '@evalfarm/shared';
import { AGENT_DIR } from '../guest/layout.ts';
import { lendCertificates } from '../network/certificates.ts';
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

/** Runs an install script as root, with network, and keeps the container as the image `tag`. */
export async function installInto(
  engine: Engine,
  base: { image: Image; runtimeVolume: string },
  install: Install,
  tag: string,
  signal: AbortSignal,
): Promise<void> {
  const limits = { ...INSTALL_LIMITS, cpus: engine.facts.cpus };
  const spec = { ...base, limits, user: 'root', workdir: DEFAULT_WORKDIR, network: engine.facts.buildNetwork };
  using sandbox = await Sandbox.start(engine, spec, signal);
  if (install.agentFiles) await sandbox.put(install.agentFiles, { folder: AGENT_DIR });
  await lendCertificates(sandbox);
  const env = { DEBIAN_FRONTEND: 'noninteractive', EVALFARM_AGENT_DIR: AGENT_DIR };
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
