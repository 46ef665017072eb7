import { DEFAULT_LIMITS, DEFAULT_USER, DEFAULT_WORKDIR } from '@evalfarm/shared';
import type { WorkerHost } from './host.ts';
import type { Image } from './sandbox/container.ts';
import { Sandbox } from './sandbox/sandbox.ts';

/** Starts a container with a trial's default settings, for uses such as a health check. */
export async function startDefaultSandbox(host: WorkerHost, image?: Image): Promise<Sandbox> {
  const spec = {
    image: image ?? (await host.images.default()),
    runtimeVolume: await host.images.runtimeVolume(),
    limits: host.engine.withinCores(DEFAULT_LIMITS),
    user: DEFAULT_USER,
    workdir: DEFAULT_WORKDIR,
  };
  return Sandbox.start(host.engine, spec, host.signal);
}

/** Starts a container and returns the versions of the default image's tools. Throws if one of them is missing. */
export async function probeSandbox(host: WorkerHost): Promise<string> {
  using sandbox = await startDefaultSandbox(host);
  const command = 'python3 -V && pytest --version 2>&1 && echo "Node $(node -v)" && git --version';
  const { stdout, stderr, exitCode } = await sandbox.exec({ command, timeoutMs: 60_000 });
  if (exitCode !== 0) throw new Error(`the default image lacks a program: ${stderr.trim()}`);
  return stdout.trim().split('\n').join(', ');
}
