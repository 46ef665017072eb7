import { posix } from 'node:path';
import {
  type BlobHash,
  type Condition,
  DEFAULT_NETWORK,
  DEFAULT_WORKDIR,
  type FileSet,
  type MemberSpec,
  type ServiceSpec,
  type ServicesSpec,
  UserError,
} from '@evalfarm/shared';
import { inlineFiles } from '../files.ts';
import type { TestInput } from '../schema.ts';
import { inStartOrder } from './order.ts';

interface Storage {
  store(files: FileSet): Promise<BlobHash | undefined>;
  imageOf(image: TestInput['image']): Promise<ServiceSpec['image']>;
}

/** Compiles a test's `services` and `volumes`. Undefined if it has no services. */
export async function compileServices(
  test: TestInput,
  place: string,
  { store, imageOf }: Storage,
): Promise<ServicesSpec | undefined> {
  const written = new Map(Object.entries(test.services));
  if (written.size === 0) return undefined;
  for (const [volume, path] of Object.entries(test.volumes)) {
    // Grading rebuilds the workspace, which would write into the live volume.
    const [mounted, workspace] = [posix.join(path, '/'), `${DEFAULT_WORKDIR}/`];
    if (mounted.startsWith(workspace) || workspace.startsWith(mounted))
      throw new UserError(`${place}: volumes.${volume}: must be outside ${DEFAULT_WORKDIR} (got "${path}")`);
  }
  const waitsFor = (names: string[]): Record<string, Condition> =>
    Object.fromEntries(names.map((name) => [name, written.get(name)?.runsOnce ? 'completed' : 'ready']));
  const mountsOf = (volumes: Record<string, string>): MemberSpec['mounts'] =>
    Object.entries(volumes).map(([volume, path]) => ({ volume, path }));

  const main = {
    dependsOn: waitsFor([...written.keys()]),
    networks: { [DEFAULT_NETWORK]: [] },
    mounts: mountsOf(test.volumes),
  };
  const services = await Promise.all(
    [...written].map(async ([name, { healthcheck, limits, ...service }]): Promise<ServiceSpec> => {
      const files = [...inlineFiles(service.files)].map(([path, entry]) => [path.slice(1), entry] as const);
      return {
        name,
        image: await imageOf(service.image),
        entrypoint: service.entrypoint,
        command: service.command,
        env: service.env,
        user: service.user,
        workdir: service.workdir,
        files: await store(new Map(files)),
        healthcheck: healthcheck && {
          command: healthcheck.command,
          intervalMs: healthcheck.interval,
          timeoutMs: healthcheck.timeout,
          retries: healthcheck.retries,
        },
        dependsOn: waitsFor(service.dependsOn),
        networks: { [DEFAULT_NETWORK]: service.aliases },
        mounts: mountsOf(service.volumes),
        limits: { memoryBytes: limits.memory, cpus: limits.cpus, processes: limits.processes },
      };
    }),
  );
  const volumes = [main, ...services].flatMap(({ mounts }) => mounts.map(({ volume }) => [volume, {}]));
  return { main, containers: inStartOrder(main, services, place), volumes: Object.fromEntries(volumes) };
}
