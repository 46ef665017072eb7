// The fields of a Compose file. Every value is read as text, since any may come from a variable.
import { isIP } from 'node:net';
import { type Condition, type HealthcheckSpec, KiB, MiB } from '@evalfarm/shared';
import * as z from 'zod';
import { imageName } from '../../../schema.ts';
import { containerPath, hostName } from '../../../services/schema.ts';
import { splitWords } from './syntax.ts';

export const REACHES_HOST = 'is refused, since it would reach the host';
const NOT_SUPPORTED = 'is not supported';

/** Fields that are accepted only when they ask for nothing. */
function refused(why: string, names: string): Record<never, z.ZodType> {
  const asksNothing = (value: unknown): boolean =>
    !value || value === 'false' || (typeof value === 'object' && Object.keys(value).length === 0);
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, z.unknown().refine(asksNothing, why).optional()]));
}

/** Fields that make no difference to a trial. */
function ignored(names: string): Record<never, z.ZodType> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, z.unknown().optional()]));
}

/** A mapping of these fields, which may be left empty. Extensions are dropped. */
function fields<Shape extends z.ZodRawShape>(shape: Shape) {
  const withoutExtensions = (value: unknown): unknown =>
    typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value ?? {}).filter(([key, one]) => !key.startsWith('x-') && one !== null))
      : value;
  const error = (issue: z.core.$ZodRawIssue): string | undefined =>
    issue.code === 'unrecognized_keys' ? `unknown field ${issue.keys.map((key) => `"${key}"`).join(', ')}` : undefined;
  return z.preprocess(withoutExtensions, z.strictObject(shape, { error }));
}

/** Turns a field's short form into its long one, which `schema` then reads. */
function shortForm<Schema extends z.ZodType>(schema: Schema, expand: (text: string) => unknown) {
  return z.preprocess((value) => (typeof value === 'string' ? expand(value) : value), schema);
}

function listOf<Schema extends z.ZodType>(item: Schema) {
  return shortForm(z.array(item), (text) => [text]).default([]);
}

/** A mapping that may also be written as a list, whose items `entryOf` splits. */
function mapping<Value extends z.ZodType>(key: z.ZodType<string>, value: Value, entryOf: (item: string) => unknown[]) {
  const fromList = (list: unknown): unknown =>
    Array.isArray(list) && list.every((item) => typeof item === 'string')
      ? Object.fromEntries(list.map(entryOf))
      : list;
  return z.preprocess(fromList, z.record(key, value)).default({});
}

const flag = z.stringbool({ error: 'expected true or false' });
const count = z
  .string()
  .regex(/^-?\d+$/, 'expected a whole number')
  .transform(Number);
const cpus = z
  .string()
  .regex(/^\d*\.?\d+$/, 'expected a number')
  .transform(Number);

const MS_PER_UNIT: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1, us: 1e-3, ns: 1e-6 };
/** 0 stands for the default. */
const duration = z
  .string()
  .regex(/^(0|(\d*\.?\d+(h|ms|m|s|us|ns))+)$/, 'expected a duration, such as "10s" or "1m30s"')
  .transform((text) => {
    const parts = [...text.matchAll(/([\d.]+)([a-z]+)/g)];
    return parts.reduce((ms, [, amount, unit = '']) => ms + Number(amount) * (MS_PER_UNIT[unit] ?? 0), 0) || undefined;
  })
  .refine((ms = 0) => ms <= 24 * 3_600_000, 'expected at most 24h');

const size = z
  .string()
  .regex(/^\d*\.?\d+ ?([kmg]i?)?b?$/i, 'expected a size, such as "512m"')
  .transform((text) =>
    Math.round(Number.parseFloat(text) * KiB ** ' kmg'.indexOf(/[kmg]/.exec(text.toLowerCase())?.[0] ?? ' ')),
  );
const memory = size.refine((bytes) => bytes === 0 || bytes >= 6 * MiB, 'expected at least "6m"');

const words = shortForm(
  z.array(z.string(), 'expected a list, or a command whose quotes are closed'),
  (text) => splitWords(text) ?? text,
);

/** Null stands for the value that the variable has outside. */
const variables = mapping(
  z.string(),
  z.string().nullable(),
  (item) => /^([^=]*)=(.*)$/s.exec(item)?.slice(1) ?? [item, null],
);

const build = shortForm(
  fields({
    context: z.string().default('.'),
    dockerfile: z.string().default('Dockerfile'),
    target: z.string().optional(),
    args: variables,
    ...refused(REACHES_HOST, 'ssh secrets privileged entitlements'),
    ...refused(NOT_SUPPORTED, 'dockerfile_inline additional_contexts extra_hosts ulimits isolation'),
    ...ignored('network cache_from cache_to no_cache pull labels tags platforms shm_size provenance sbom'),
  }),
  (context) => ({ context }),
);

const healthcheck = fields({
  test: shortForm(z.tuple([z.enum(['CMD', 'CMD-SHELL', 'NONE'])], z.string()), (text) => [
    'CMD-SHELL',
    text,
  ]).optional(),
  disable: flag.optional(),
  interval: duration.optional(),
  timeout: duration.optional(),
  start_period: duration.optional(),
  start_interval: duration.optional(),
  retries: count.optional(),
}).transform(({ test, disable, retries, ...times }): HealthcheckSpec => {
  const rest = test?.slice(1) ?? [];
  const commands = { CMD: rest, 'CMD-SHELL': ['/bin/sh', '-c', ...rest], NONE: [] };
  return {
    command: disable ? [] : test && commands[test[0]],
    intervalMs: times.interval,
    timeoutMs: times.timeout,
    startPeriodMs: times.start_period,
    startIntervalMs: times.start_interval,
    retries: retries || undefined,
  };
});

const CONDITIONS = {
  service_started: 'started',
  service_healthy: 'healthy',
  service_completed_successfully: 'completed',
} satisfies Record<string, Condition>;

const dependency = fields({
  condition: z
    .enum(['service_started', 'service_healthy', 'service_completed_successfully'])
    .default('service_started')
    .transform((name) => CONDITIONS[name]),
  required: flag.default(true),
  ...ignored('restart'),
});

const mount = shortForm(
  fields({
    type: z.enum(['volume', 'bind', 'tmpfs']),
    source: z.string().optional(),
    target: containerPath,
    read_only: flag.optional(),
    volume: fields({ nocopy: flag.optional(), ...refused(NOT_SUPPORTED, 'subpath'), ...ignored('labels') }).optional(),
    tmpfs: fields({
      size: size.optional(),
      mode: z
        .string()
        .regex(/^(0o)?[0-7]+$/)
        .optional(),
    }).optional(),
    ...ignored('bind consistency'),
  }),
  (text) => {
    const [source = '', target, options = ''] = text.split(/(?<!^[a-z]):|:(?!\\)/i);
    if (target === undefined) return { type: 'volume', target: source };
    const has = (option: string): string => String(options.split(',').includes(option));
    const type = /^([./~]|[a-z]:)/i.test(source) ? 'bind' : 'volume';
    return { type, source, target, read_only: has('ro'), volume: { nocopy: has('nocopy') } };
  },
);
export type Mount = z.infer<typeof mount>;

const tmpfs = shortForm(z.tuple([containerPath, z.string()]), (text) => /^([^:]*):?(.*)$/s.exec(text)?.slice(1));

const ulimit = shortForm(fields({ soft: count, hard: count }), (both) => ({ soft: both, hard: both }));

/** A field that names a namespace to share, where only these values keep the container's own. */
function namespace(...own: string[]) {
  const error = ({ input }: z.core.$ZodRawIssue): string =>
    /^service:/.test(String(input)) ? NOT_SUPPORTED : REACHES_HOST;
  return z.enum(['', ...own], { error }).optional();
}

const deploy = fields({
  replicas: z.literal('1', NOT_SUPPORTED).optional(),
  resources: fields({
    limits: fields({ cpus: cpus.optional(), memory: memory.optional(), pids: count.optional() }).optional(),
    reservations: fields({
      ...refused(REACHES_HOST, 'devices generic_resources'),
      ...ignored('cpus memory'),
    }).optional(),
  }).optional(),
  ...refused(NOT_SUPPORTED, 'restart_policy'),
  ...ignored('mode labels placement endpoint_mode update_config rollback_config'),
});

const service = fields({
  image: imageName.optional(),
  build: build.optional(),
  entrypoint: words.optional(),
  command: words.optional(),
  environment: variables,
  env_file: listOf(shortForm(fields({ path: z.string(), required: flag.default(true) }), (path) => ({ path }))),
  user: z.string().optional(),
  working_dir: z.string().startsWith('/').optional(),
  healthcheck: healthcheck.optional(),
  depends_on: mapping(z.string(), dependency, (name) => [name, null]),
  profiles: listOf(z.string()),
  restart: z
    .string()
    .regex(/^(no|always|unless-stopped|on-failure(:\d+)?)$/, 'expected no, always, unless-stopped or on-failure')
    .optional(),

  networks: mapping(
    z.string(),
    fields({
      aliases: listOf(hostName),
      ...refused(NOT_SUPPORTED, 'ipv4_address ipv6_address link_local_ips mac_address driver_opts'),
      ...ignored('priority gw_priority'),
    }),
    (name) => [name, null],
  ),
  network_mode: namespace('none'),
  links: listOf(shortForm(z.tuple([z.string(), hostName]), (text) => [text.split(':')[0], text.split(':').at(-1)])),
  hostname: hostName.optional(),
  container_name: hostName.optional(),
  extra_hosts: mapping(
    hostName,
    z
      .string()
      .refine(isIP, { error: ({ input }) => (input === 'host-gateway' ? REACHES_HOST : 'expected an address') }),
    (item) => /^([^=:]*)[=:]?(.*)$/s.exec(item)?.slice(1) ?? [],
  ),

  volumes: z.array(mount).default([]),
  tmpfs: listOf(tmpfs),
  shm_size: size.optional(),
  read_only: flag.optional(),

  mem_limit: memory.optional(),
  cpus: cpus.optional(),
  pids_limit: count.optional(),
  deploy: deploy.optional(),
  scale: z.literal('1', NOT_SUPPORTED).optional(),
  ulimits: z.partialRecord(z.enum(['nofile', 'nproc', 'memlock', 'stack']), ulimit).optional(),
  cap_drop: z.array(z.string()).optional(),
  security_opt: listOf(z.string().regex(/^no-new-privileges([:=]true)?$/, REACHES_HOST)),
  init: flag.optional(),
  tty: flag.optional(),
  stdin_open: flag.optional(),

  pid: namespace(),
  ipc: namespace('private', 'shareable'),
  uts: namespace(),
  userns_mode: namespace(),
  cgroup: namespace('private'),
  ...refused(
    REACHES_HOST,
    `privileged cap_add devices device_cgroup_rules gpus runtime sysctls cgroup_parent cpuset use_api_socket provider
    external_links volume_driver storage_opt credential_spec oom_kill_disable oom_score_adj cpu_rt_runtime cpu_rt_period`,
  ),
  ...refused(
    NOT_SUPPORTED,
    `extends secrets configs volumes_from post_start pre_stop models group_add domainname mac_address dns dns_opt
    dns_search blkio_config cpu_count cpu_percent cpu_period cpu_quota isolation`,
  ),
  ...ignored(
    `ports expose labels label_file annotations logging pull_policy platform stop_signal stop_grace_period attach develop
    mem_reservation memswap_limit mem_swappiness cpu_shares`,
  ),
});
export type ComposeService = z.infer<typeof service>;

export const composeSchema = fields({
  services: z.record(hostName, service).default({}),
  volumes: z
    .record(
      z.string(),
      fields({
        driver: z.literal('local', REACHES_HOST).optional(),
        ...refused(REACHES_HOST, 'external driver_opts'),
        ...ignored('name labels'),
      }),
    )
    .default({}),
  networks: z
    .record(
      z.string(),
      fields({
        driver: z.literal('bridge', REACHES_HOST).optional(),
        internal: flag.optional(),
        ...refused(REACHES_HOST, 'external driver_opts'),
        ...refused(NOT_SUPPORTED, 'ipam enable_ipv6'),
        ...ignored('name labels attachable'),
      }),
    )
    .default({}),
  ...refused(NOT_SUPPORTED, 'include secrets configs models'),
  ...ignored('version name'),
});
export type ComposeFile = z.infer<typeof composeSchema>;

export const EMPTY_SERVICE: ComposeService = service.parse({});
export const DEFAULT_BUILD = build.parse('.');
