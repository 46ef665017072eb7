// Builds as the Docker CLI does. The Engine API's own route to BuildKit, /build, cannot take a secret, and with the
// containerd image store it prefers a registry's image to the engine's own.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Fault, messageOf } from '@evalfarm/shared';
import type Docker from 'dockerode';
import { type Engine, statusCodeOf } from '../../sandbox/engine.ts';
import type { PreparedBuild } from '../build.ts';
import { type ContextEntry, withoutIgnored } from '../build-context.ts';
import { BuildFailure, keptOutput } from '../build-failure.ts';
import { buildSettings } from '../build-settings.ts';
import { prefixShellCommands } from '../dockerfile.ts';
import { watchContextCopies } from './cache.ts';
import { call, type Messages, upgrade } from './grpc.ts';
import { startSession } from './session.ts';

const SECRET = 'evalfarm-settings';
/** /dev is in memory, so the mount leaves nothing in the image. */
const RUN_FLAG = `--mount=type=secret,id=${SECRET},target=/dev/.${SECRET},mode=0444`;
/** Its stderr is dropped, since a shell that traces commands would print a registry's password. */
const RUN_PREFIX = `{ . /dev/.${SECRET}; } 2>/dev/null;`;
/** After a failure, the last of the output has this long to arrive. */
const LAST_OUTPUT_MS = 5000;

/** False if the engine, or a proxy before it, does not offer BuildKit. */
export async function hasBuildKit(docker: Docker, signal: AbortSignal): Promise<boolean> {
  try {
    (await upgrade(docker, '/grpc', signal)).destroy();
    return true;
  } catch (error) {
    if ([403, 404, 405, 501].includes(statusCodeOf(error) ?? 0)) return false;
    throw error;
  }
}

export async function buildWithBuildKit({ docker, info }: Engine, build: PreparedBuild): Promise<void> {
  const ended = new AbortController();
  const signal = AbortSignal.any([build.signal, ended.signal]);
  const { proxies, script } = buildSettings();
  const dockerfile = script ? prefixShellCommands(build.dockerfile, RUN_PREFIX, RUN_FLAG) : build.dockerfile;
  const ref = randomUUID();
  const folders = new Map([
    ['context', withoutIgnored(build.files, build.dockerfilePath)],
    // With rules beside the Dockerfile, BuildKit does not fetch the context a second time to look for some.
    ['dockerfile', [fileOf('Dockerfile', dockerfile), fileOf('Dockerfile.dockerignore', '#\n')]],
  ]);
  const args = Object.entries({ ...proxies, ...build.args }).map(([name, value]) => [`build-arg:${name}`, value]);
  const usesHost = info.buildNetwork === 'host';
  const pruneContextCopies = await watchContextCopies(docker);
  const steps = new Steps();
  let following: Promise<unknown> | undefined;
  try {
    const secrets = new Map(script ? [[SECRET, script]] : []);
    const request = {
      ref,
      session: await startSession(docker, { folders, secrets }, signal),
      frontend: 'dockerfile.v0',
      frontendAttrs: {
        'image-resolve-mode': 'local',
        ...(build.target && { target: build.target }),
        ...(build.platform && { platform: build.platform }),
        ...(usesHost && { 'force-network-mode': 'host' }),
        ...Object.fromEntries(args),
      },
      entitlements: usesHost ? ['network.host'] : [],
      exporter: 'moby',
      exporterAttrs: { name: build.tag },
      // The engine's history of builds would keep the arguments, and the image's layers.
      internal: true,
    };
    following = call(docker, 'Status', { ref }, signal, (status) => steps.add(status)).catch(() => {});
    await call(docker, 'Solve', request, signal);
  } catch (error) {
    build.signal.throwIfAborted();
    await Promise.race([following, sleep(LAST_OUTPUT_MS, null, { ref: false })]);
    throw steps.explain(error);
  } finally {
    ended.abort();
    await pruneContextCopies();
  }
}

function fileOf(path: string, text: string): ContextEntry {
  return { path, type: 'file', mode: 0o644, bytes: Buffer.from(text, 'latin1') };
}

/** The steps of a build, which may run side by side. */
class Steps {
  private readonly outputs = new Map<string, string>();
  private failed: Messages['StatusResponse']['steps'][number] | undefined;

  add({ steps, logs }: Messages['StatusResponse']): void {
    for (const { step, bytes } of logs)
      this.outputs.set(step, keptOutput((this.outputs.get(step) ?? '') + bytes.toString('latin1')));
    // One step's failure cancels the others.
    this.failed ??= steps.find(({ error }) => error && !/context canceled$/.test(error));
  }

  /** The error to throw for a build that ended with `error`. */
  explain(error: unknown): unknown {
    const { digest = '', name = '', error: reason = messageOf(error) } = this.failed ?? {};
    const exitCode = /exit code: (\d+)$/.exec(reason)?.[1];
    if (!exitCode && (error instanceof Fault || 'syscall' in Object(error))) return error;
    if (!exitCode && /code = Unavailable|no active session/.test(reason))
      return new Fault('sandbox', `the builder lost its connection to the worker: ${reason}`, true);
    const output = Buffer.from(this.outputs.get(digest) ?? '', 'latin1').toString();
    return new BuildFailure({ reason, exitCode, step: name, output }, [RUN_FLAG, RUN_PREFIX]);
  }
}
