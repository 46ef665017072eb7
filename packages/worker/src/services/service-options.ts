import type { Limits, ServiceSpec } from '@evalfarm/shared';
import type Docker from 'dockerode';
import { resourceOptions } from '../sandbox/container.ts';

/** With raw sockets, a service could send the host whatever it likes. */
const DROPPED_CAPABILITIES = ['NET_RAW', 'MKNOD'];

/** A service runs as under `docker run`, with no relay, since many images need their own program to be process 1. */
export function serviceOptions(spec: ServiceSpec, imageId: string, limits: Limits): Docker.ContainerCreateOptions {
  const { entrypoint, restart, ulimits: given = {} } = spec;
  const ulimits = Object.entries(given).map(([Name, { soft, hard }]) => ({ Name, Soft: soft, Hard: hard }));
  const { memoryBytes = limits.memoryBytes, cpus = limits.cpus, processes = limits.processes } = spec.limits;
  return {
    Image: imageId,
    // This is how the engine is told to drop the image's entry point.
    Entrypoint: entrypoint?.length === 0 ? [''] : entrypoint,
    Cmd: spec.command,
    Env: Object.entries(spec.env).map((pair) => pair.join('=')),
    User: spec.user,
    WorkingDir: spec.workdir,
    Tty: spec.tty,
    OpenStdin: spec.openStdin,
    // Podman would otherwise wait 10 s to remove a service that ignores SIGTERM.
    StopTimeout: 0,
    Healthcheck: { Test: ['NONE'] },
    HostConfig: {
      Init: spec.init,
      // The engine copies no files into a read-only container.
      ReadonlyRootfs: spec.readOnly && !spec.files,
      RestartPolicy: restart && { Name: restart.when, MaximumRetryCount: restart.times },
      CapDrop: [...new Set([...DROPPED_CAPABILITIES, ...(spec.droppedCapabilities ?? [])])],
      SecurityOpt: spec.noNewPrivileges ? ['no-new-privileges'] : [],
      ...resourceOptions({ ...limits, memoryBytes, cpus, processes }, ulimits),
      LogConfig: { Type: 'json-file', Config: { 'max-size': '1m', 'max-file': '2' } },
    },
  };
}
