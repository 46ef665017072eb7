import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import {
  clip,
  DEFAULT_LIMITS,
  DEFAULT_WORKDIR,
  Fault,
  GiB,
  hashOf,
  type Limits,
  plural,
  productPath,
  shortList,
  unpackFiles,
} from '@evalfarm/shared';
import { AGENT_DIR, AGENT_PACKAGE } from '../guest/layout.ts';
import { copyCaCertificates } from '../network/certificates.ts';
import { registrySettings } from '../network/registries.ts';
import type { SandboxSpec } from '../sandbox/container.ts';
import type { Engine } from '../sandbox/engine.ts';
import { Sandbox } from '../sandbox/sandbox.ts';

export interface Install {
  script: string;
  /** An agent's files, which its script may need. */
  agentFiles?: Buffer;
  /** For a test's script. */
  workspace?: InstallWorkspace;
}

export interface InstallWorkspace {
  /** The test's user, who gets what the script leaves in the workspace. */
  user: string;
  /** The files that the script finds there. */
  files(): Promise<Buffer | undefined>;
  /** All of the test's starting files. They are read only to explain a failure. */
  startingFiles(): Promise<Buffer | undefined>;
}

class InstallFailed extends Error {
  constructor(
    exitCode: number | null,
    readonly output: string,
  ) {
    super(`the install script exited with ${exitCode}: ${clip(stripVTControlCharacters(output), 4000)}`);
  }
}

export interface Installer {
  engine: Engine;
  base: Pick<SandboxSpec, 'image' | 'runtimeVolume'>;
  signal: AbortSignal;
}

const INSTALL_LIMITS: Limits = {
  ...DEFAULT_LIMITS,
  timeoutMs: 30 * 60_000,
  memoryBytes: 8 * GiB,
  diskBytes: 32 * GiB,
  processes: 4096,
};

async function startInstallSandbox(
  { engine, base, signal }: Installer,
  volumes?: SandboxSpec['volumes'],
): Promise<Sandbox> {
  const limits = { ...INSTALL_LIMITS, cpus: engine.info.cpus };
  return Sandbox.start(
    engine,
    { ...base, limits, volumes, user: 'root', workdir: DEFAULT_WORKDIR, network: engine.info.buildNetwork },
    signal,
  );
}

async function runScript(sandbox: Sandbox, script: string, variables: Record<string, string>): Promise<void> {
  await copyCaCertificates(sandbox);
  // They are set on the command and not the container, so no image keeps them.
  const env = { ...registrySettings(), DEBIAN_FRONTEND: 'noninteractive', ...variables };
  const { exitCode, stdout, stderr } = await sandbox.exec({
    command: `set -e; ${script}`,
    env,
    timeoutMs: INSTALL_LIMITS.timeoutMs,
  });
  if (exitCode !== 0) throw new InstallFailed(exitCode, (stdout + stderr).trim());
}

/** Runs an install script as root, with network, and keeps the container as the image `tag`. */
export async function installIntoImage(
  installer: Installer,
  { script, agentFiles, workspace }: Install,
  tag: string,
): Promise<void> {
  using sandbox = await startInstallSandbox(installer);
  if (agentFiles) await sandbox.put(agentFiles, { folder: AGENT_DIR });
  const files = await workspace?.files();
  if (files) await sandbox.put(files);
  try {
    await runScript(sandbox, script, { EVALFARM_AGENT_DIR: AGENT_DIR });
  } catch (error) {
    if (!(error instanceof InstallFailed && workspace)) throw error;
    throw new Error(`${await missingFilesNote(error.output, workspace)}${error.message}`);
  }
  await sandbox.stopProcesses();
  if (workspace) await giveWorkspaceTo(workspace.user, sandbox);
  const [repo, version] = tag.split(':');
  await sandbox.container.commit({ repo, tag: version });
}

/**
 * Changing a file's owner copies it, so that is done here once and not in every container. If it fails, as in an image
 * without these programs, each container's relay does it.
 */
async function giveWorkspaceTo(user: string, sandbox: Sandbox): Promise<void> {
  const { timeoutMs } = INSTALL_LIMITS;
  const ids = await sandbox.exec({ command: 'echo "$(id -u):$(id -g)"', user, timeoutMs }).catch(unlessFault);
  const owner = /^[1-9]\d*:\d+$/m.exec(ids?.stdout ?? '')?.[0];
  if (owner) await sandbox.exec({ command: `chown -hR ${owner} ${DEFAULT_WORKDIR}/`, timeoutMs });
}

/** A user that the image lacks is reported when the trial's container starts. */
function unlessFault(error: unknown): undefined {
  if (error instanceof Fault) throw error;
}

/** Says which of the test's files a failed script did not get, naming those that its output mentions. */
async function missingFilesNote(output: string, workspace: InstallWorkspace): Promise<string> {
  const pathsIn = async (archive: Buffer | undefined): Promise<string[]> =>
    archive ? [...(await unpackFiles(archive)).keys()] : [];
  const given = new Set(await pathsIn(await workspace.files()));
  const missing = (await pathsIn(await workspace.startingFiles())).filter((path) => !given.has(path));
  if (missing.length === 0) return '';
  const words = new Set(output.split(/[\s'"`:,()]+/).map((word) => word.replace(/^(\/workspace|\.)\/|\.$/g, '')));
  const named = missing.filter((path) => words.has(path));
  const what = named.length > 0 ? shortList(named) : `${plural(missing.length, 'file')} of the test`;
  return `install gets only the manifests that its commands read, and so not ${what}. List what it needs in "installFiles", or do that part in "setup". Here, `;
}

function packageScript(): string {
  return readFileSync(productPath('docker/install-agent.sh'), 'utf8');
}

export function packageVolumeName(name: string, version: string, baseImageId: string): string {
  const hash = hashOf(JSON.stringify([name, version, baseImageId, packageScript()])).slice(0, 12);
  return `evalfarm-agent-${`${name}-${version}`.replace(/[^\w.]+/g, '-')}-${hash}`;
}

/** Installs an agent's package, with the Node or Python that it needs, into a volume. */
export async function installIntoVolume(
  installer: Installer,
  name: string,
  version: string,
  volume: string,
): Promise<void> {
  using sandbox = await startInstallSandbox(installer, [{ name: volume, path: '/volume', writable: true }]);
  await runScript(sandbox, packageScript(), {
    PACKAGE: name,
    VERSION: version,
    TARGET: AGENT_PACKAGE,
    VOLUME: '/volume',
  });
}
