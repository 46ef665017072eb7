import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  type BlobSet,
  type BuildSource,
  DEFAULT_NETWORK,
  MAIN,
  type MemberSpec,
  type ServiceSpec,
  type ServicesSpec,
  unknownName,
} from '@evalfarm/shared';
import { storeBuildContext } from '../../../dockerfile.ts';
import { inStartOrder } from '../../../services/order.ts';
import type { Variables } from '../../../variables.ts';
import { LOG_FOLDERS } from '../actions.ts';
import { Mounts } from './mounts.ts';
import { ComposeProject } from './project.ts';
import { type ComposeService, DEFAULT_BUILD, EMPTY_SERVICE } from './schema.ts';

/** Harbor reads a Compose file under no other name. */
export const COMPOSE_FILE = 'docker-compose.yaml';
/** Stands for the name that Harbor gives to the image of `main`. */
const MAIN_IMAGE = 'hb__main';
const KEEP_ALIVE = ['sh', '-c', 'sleep infinity'];
/** The agent's container gets these from the sandbox. */
const FIXED_ON_MAIN = ['read_only', 'cap_drop', 'security_opt', 'ulimits'] as const;

/** The fields of an environment in task.toml that Harbor merges with its Compose file. */
interface Environment {
  docker_image?: string;
  env: Record<string, string>;
  cpus?: number;
  memory_mb?: number;
}

/** An environment with a Compose file. All but `services` and `warnings` are about the agent's container. */
export interface Composed {
  services: ServicesSpec;
  image: string | BuildSource;
  /** With those of task.toml. */
  env: Record<string, string>;
  /** For a task.toml that sets none. */
  workdir?: string;
  /** These replace those of task.toml. */
  limits: ServiceSpec['limits'];
  warnings: string[];
}

/** Reads the Compose file in one of a task's folders, if there is one, and merges it as Harbor does. */
export async function loadCompose(
  folder: string,
  environment: Environment,
  task: { folder: string; blobs: BlobSet; variables: Variables },
): Promise<Composed | undefined> {
  const file = join(folder, COMPOSE_FILE);
  if (!existsSync(file)) return undefined;
  const known = new Map(Object.entries({ ...environment.env, ...harborVariables(environment) }));
  const project = new ComposeProject(file, task.folder, task.blobs, (name) => known.get(name) ?? task.variables(name));

  const main = withHarborDefaults(project, environment.docker_image);
  const others = Object.entries(project.written.services).filter(
    ([name, { profiles }]) => name !== MAIN && profiles.length === 0,
  );
  const all = new Map([[MAIN, main], ...others]);
  const mounts = new Mounts(project);
  const memberOf = async (name: string, service: ComposeService): Promise<MemberSpec> => ({
    entrypoint: service.entrypoint,
    command: service.command,
    user: service.user,
    healthcheck: service.healthcheck,
    dependsOn: dependenciesOf(service, all),
    networks: networksOf(name, all, project),
    hostname: service.hostname,
    hosts: service.extra_hosts,
    shmBytes: service.shm_size,
    ...(await mounts.of(name, service)),
  });

  const mainMember = await memberOf(MAIN, main);
  const containers: ServiceSpec[] = [];
  for (const [name, service] of others) {
    const image = await imageOf(name, all, project);
    containers.push({ name, image, ...(await memberOf(name, service)), ...settingsOf(name, service, project) });
  }
  mainMember.mounts.push(...mounts.logMounts());
  const offlineNetworks = Object.entries(project.written.networks).flatMap(([name, one]) => (one.internal ? name : []));
  const { env, workdir, limits } = settingsOf(MAIN, main, project);
  return {
    services: {
      main: mainMember,
      containers: inStartOrder(mainMember, containers, file),
      volumes: mounts.volumes,
      offlineNetworks,
    },
    image: await imageOf(MAIN, all, project),
    env: { ...env, ...environment.env },
    workdir,
    limits,
    warnings: [
      ...[...project.unset].map((name) => `${file} uses \${${name}}, which is empty. To set it, pass --env ${name}.`),
      ...mounts.warnings,
    ],
  };
}

function harborVariables({ docker_image, cpus, memory_mb }: Environment): Record<string, string> {
  const logs = Object.entries(LOG_FOLDERS).flatMap(([name, path]) => [
    [`HOST_${name}_PATH`, path],
    [`ENV_${name}_PATH`, path],
  ]);
  return {
    ...Object.fromEntries(logs),
    // Harbor gives the folder's absolute path, which would make the test differ from one machine to the next.
    CONTEXT_DIR: '.',
    MAIN_IMAGE_NAME: MAIN_IMAGE,
    ...(docker_image && { PREBUILT_IMAGE_NAME: docker_image }),
    ...(cpus && { CPUS: String(cpus) }),
    ...(memory_mb && { MEMORY: `${memory_mb}M` }),
  };
}

function withHarborDefaults(project: ComposeProject, prebuilt: string | undefined): ComposeService {
  const main = project.written.services[MAIN] ?? EMPTY_SERVICE;
  const fixed = FIXED_ON_MAIN.find((field) => main[field] === true || Object.keys(main[field] ?? {}).length > 0);
  if (fixed) throw project.error(`services.${MAIN}.${fixed}`, "is not supported for the agent's container");
  const command = main.command ?? KEEP_ALIVE;
  const image = main.image === MAIN_IMAGE ? undefined : main.image;
  // Compose builds only if it cannot pull.
  if (prebuilt && !(main.image && main.build && main.image !== prebuilt))
    return { ...main, command, image: image ?? prebuilt, build: undefined };
  const hasDockerfile = existsSync(project.pathOf('Dockerfile', `services.${MAIN}.build`));
  return { ...main, command, build: main.build ?? (hasDockerfile || !image ? DEFAULT_BUILD : undefined) };
}

async function imageOf(
  name: string,
  all: Map<string, ComposeService>,
  project: ComposeProject,
): Promise<string | BuildSource> {
  const { image, build } = all.get(name) as ComposeService;
  const field = `services.${name}.build`;
  if (!build) {
    if (!image) throw project.error(`services.${name}`, 'needs an image or a build');
    // A service may run the image that another builds.
    const [builder] = [...all].find(([, other]) => other.build && other.image === image) ?? [];
    return builder || image === MAIN_IMAGE ? imageOf(builder ?? MAIN, all, project) : image;
  }
  if (/^([a-z+]+:\/\/|git@)/i.test(build.context))
    throw project.error(`${field}.context`, "is not supported as a URL. Put the files in the task's folder");
  const folder = project.pathOf(build.context, `${field}.context`);
  const dockerfile = project.pathOf(build.dockerfile, `${field}.dockerfile`, folder);
  if (!existsSync(dockerfile)) throw project.error(field, `there is no file ${project.nameOf(dockerfile)} in the task`);
  const args = project.withValues(build.args);
  return {
    context: await storeBuildContext(dockerfile, project.file, project.blobs, undefined, folder),
    target: build.target,
    args: Object.keys(args).length > 0 ? args : undefined,
  };
}

function dependenciesOf({ depends_on, links }: ComposeService, all: Map<string, unknown>): MemberSpec['dependsOn'] {
  const stated = Object.entries(depends_on).filter(([name, { required }]) => required || all.has(name));
  return Object.fromEntries([
    ...links.map(([name]) => [name, 'started']),
    ...stated.map(([name, { condition }]) => [name, condition]),
  ]);
}

function networksOf(name: string, all: Map<string, ComposeService>, project: ComposeProject): MemberSpec['networks'] {
  const { networks, network_mode, container_name = [] } = all.get(name) as ComposeService;
  if (network_mode === 'none') return {};
  const linked = [...all.values()].flatMap(({ links }) => links.flatMap(([to, alias]) => (to === name ? alias : [])));
  const declared = [DEFAULT_NETWORK, ...Object.keys(project.written.networks)];
  const joined = Object.keys(networks).length > 0 ? Object.keys(networks) : [DEFAULT_NETWORK];
  return Object.fromEntries(
    joined.map((network) => {
      if (!declared.includes(network))
        throw project.error(`services.${name}.networks`, unknownName('network', network, declared).message);
      return [network, [networks[network]?.aliases ?? [], linked, container_name].flat()];
    }),
  );
}

function settingsOf(
  name: string,
  service: ComposeService,
  project: ComposeProject,
): Omit<ServiceSpec, keyof MemberSpec | 'name' | 'image'> {
  const fromFiles = service.env_file.map((file) => project.readEnvFile(file, `services.${name}.env_file`));
  const {
    memory = service.mem_limit,
    cpus = service.cpus,
    pids = service.pids_limit,
  } = service.deploy?.resources?.limits ?? {};
  // 0 and -1 ask for no limit, which leaves the test's own.
  const limits = Object.entries({ memoryBytes: memory, cpus, processes: pids }).filter(([, limit = 0]) => limit > 0);
  const [when = 'no', times] = service.restart?.split(':') ?? [];
  return {
    env: Object.assign({}, ...fromFiles, project.withValues(service.environment)),
    workdir: service.working_dir,
    limits: Object.fromEntries(limits),
    ulimits: service.ulimits,
    droppedCapabilities: service.cap_drop,
    noNewPrivileges: service.security_opt.length > 0 || undefined,
    restart:
      when === 'no' ? undefined : { when: when === 'on-failure' ? when : 'always', times: Number(times) || undefined },
    init: service.init,
    tty: service.tty,
    openStdin: service.stdin_open,
    readOnly: service.read_only,
  };
}
