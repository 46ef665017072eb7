import {
  commandText,
  messageOf,
  PUBLIC_HOSTS,
  parseHostRule,
  parseInput,
  readText,
  sizeBytes,
  UserError,
} from '@evalfarm/shared';
import { parse } from 'smol-toml';
import * as z from 'zod';
import type { Variables } from '../../variables.ts';
import { fillEnvTables } from './env.ts';
import { mcpServer } from './mcp.ts';
import { removeUnknownFields } from './unknown-fields.ts';

/** The latest version of task.toml whose fields are all listed here. */
const SCHEMA_VERSION = '1.4';

/** A Harbor field that evalfarm does not support. It is accepted only when it is empty. */
function unsupported(why: string): z.ZodOptional<z.ZodType> {
  const asksNothing = (value: unknown): boolean => !value || (Array.isArray(value) && value.length === 0);
  return z.unknown().refine(asksNothing, `is not supported: ${why}`).optional();
}

const env = z.record(z.string(), z.string()).default({});

/** Harbor also takes a number in quotes. */
function numeric(schema: z.ZodNumber): z.ZodType<number> {
  return z.preprocess((value) => (typeof value === 'string' && /^[\d.]+$/.test(value) ? Number(value) : value), schema);
}

/** A command may run for a day, and a verifier's needs a second besides. A task that gives more means "no limit". */
const MAX_SECONDS = 86_399;
const seconds = numeric(z.number().positive()).transform((value) => Math.min(value, MAX_SECONDS));
const user = z.union([z.string(), z.int().transform(String)]).optional();
const networkFields = {
  network_mode: z.enum(['no-network', 'public', 'allowlist']).optional(),
  allowed_hosts: z.array(z.string().refine(parseHostRule, 'expected a host, an address or a range')).optional(),
};

const healthcheck = z.strictObject({
  command: z.string(),
  interval_sec: z.number().nonnegative().default(5),
  timeout_sec: seconds.default(30),
  start_period_sec: z.number().nonnegative().default(0),
  start_interval_sec: z.number().nonnegative().default(5),
  retries: z.int().positive().default(3),
});
export type Healthcheck = z.infer<typeof healthcheck>;

const agent = z.strictObject({ ...networkFields, timeout_sec: seconds.optional(), user }).prefault({});

const NO_ACCELERATORS = 'containers get no accelerators';

const environment = z
  .strictObject({
    ...networkFields,
    allow_internet: z.boolean().optional(),
    build_timeout_sec: z.unknown().optional(),
    docker_image: z.string().optional(),
    os: z
      .string()
      .regex(/^linux$/i, 'is not supported: containers run Linux')
      .optional(),
    cpus: numeric(z.number().min(0.1)).optional(),
    memory_mb: numeric(z.number().min(64)).optional(),
    storage_mb: numeric(z.number().min(1)).optional(),
    memory: sizeBytes.optional(),
    storage: sizeBytes.optional(),
    gpus: unsupported(NO_ACCELERATORS),
    // It only narrows `gpus`.
    gpu_types: z.unknown().optional(),
    tpu: unsupported(NO_ACCELERATORS),
    skills_dir: z.string().optional(),
    mcp_servers: z.array(mcpServer).default([]),
    env,
    healthcheck: healthcheck.optional(),
    workdir: z.string().startsWith('/').optional(),
  })
  .prefault({});

const serviceName = z
  .string()
  .trim()
  .regex(/^[a-z\d][\w.-]*$/i, 'expected the name of a Compose service')
  .optional();

const collectCommand = z.strictObject({
  command: commandText,
  service: serviceName,
  timeout_sec: seconds.default(60),
  user,
});

const verifier = z
  .strictObject({
    ...networkFields,
    timeout_sec: seconds.optional(),
    env,
    user,
    environment_mode: z.enum(['shared', 'separate']).optional(),
    environment: environment.unwrap().optional(),
    collect: z.array(collectCommand).default([]),
  })
  .refine((one) => !(one.environment_mode === 'shared' && one.environment), {
    path: ['environment_mode'],
    message: 'expected "separate", since the verifier has an environment of its own',
  })
  .prefault({});

const artifactPath = z
  .string()
  .refine((path) => !/\0|(^|\/)\.\.(\/|$)/.test(path), 'expected a path without ".."')
  .refine((path) => !/^(\.?\/)*\.?$/.test(path), 'expected a file or a folder below the root');

const artifact = z.strictObject({
  source: artifactPath,
  destination: z.literal('').or(artifactPath.regex(/^[^/]/, 'expected a relative path')).optional(),
  exclude: z.array(z.string()).optional(),
  service: serviceName,
});
const artifacts = z
  .array(z.preprocess((one) => (typeof one === 'string' ? { source: one } : one), artifact))
  .default([]);

const step = z.strictObject({
  name: z.string().regex(/^(?!\.\.?$)[^/\\]+$/, 'expected the name of a folder under steps/'),
  agent,
  verifier,
  min_reward: z.union([z.number().transform((reward) => ({ reward })), z.record(z.string(), z.number())]).optional(),
  healthcheck: healthcheck.optional(),
  artifacts,
});
export type HarborStep = z.infer<typeof step>;

const configSchema = z.strictObject({
  schema_version: z.string().optional(),
  version: z.string().optional(),
  source: z.string().optional(),
  task: z.looseObject({ name: z.string(), keywords: z.array(z.string()).optional() }).optional(),
  metadata: z.looseObject({ tags: z.array(z.string()).optional().catch(undefined) }).optional(),
  agent,
  verifier,
  environment,
  solution: z.strictObject({ env }).prefault({}),
  steps: z
    .array(step)
    .refine((steps) => new Set(steps.map(({ name }) => name.toLowerCase())).size === steps.length, 'repeats a name')
    .default([]),
  multi_step_reward_strategy: z.enum(['mean', 'final']).default('mean'),
  artifacts,
});
export type HarborEnvironment = z.infer<typeof environment>;
export type HarborConfig = z.infer<typeof configSchema>;

const words = z.array(z.string()).catch([]);
const nameAndTagsSchema = z.object({
  task: z.object({ name: z.string().optional(), keywords: words }).catch({ keywords: [] }),
  metadata: z.object({ tags: words }).catch({ tags: [] }),
});

/**
 * What names and selects a task, even one that cannot run. A file that is not TOML is refused, since a filter or a gate
 * would pass over a task whose name and tags are unknown.
 */
export function readNameAndTags(file: string): { name?: string; tags: string[] } {
  const { task, metadata } = nameAndTagsSchema.parse(readToml(file));
  return { name: task.name, tags: [...new Set([...task.keywords, ...metadata.tags])] };
}

function readToml(file: string): object {
  const text = readText(file);
  try {
    return parse(text);
  } catch (error) {
    throw new UserError(`${file}: ${messageOf(error).trim()}`);
  }
}

export function readHarborConfig(
  file: string,
  variables: Variables,
): { config: HarborConfig; ignoredFields: string[] } {
  const written = readToml(file);
  const ignoredFields = removeUnknownFields(configSchema, written);
  const config = parseInput(configSchema, written, file);
  // Harbor ignores an unknown field, so it cannot change a score, unless it was written for a later Harbor.
  const version = config.schema_version ?? SCHEMA_VERSION;
  if (ignoredFields.length > 0 && version.localeCompare(`${SCHEMA_VERSION}.999`, 'en', { numeric: true }) > 0)
    throw new UserError(
      `${file}: ${ignoredFields.join(', ')}: is not supported: it may belong to schema_version ${version}, and evalfarm knows ${SCHEMA_VERSION}`,
    );
  const sections = [config, ...config.steps].flatMap(({ agent, verifier }) => [agent, verifier]);
  const environments = [config, ...config.steps].flatMap(({ verifier }) => verifier.environment ?? []);
  if (
    [config.environment, ...environments, ...sections].some(
      (one) => one.allowed_hosts?.length && one.network_mode !== 'allowlist',
    )
  )
    throw new UserError(`${file}: allowed_hosts needs network_mode = "allowlist" beside it`);
  fillEnvTables(config, variables, file);
  return { config, ignoredFields };
}

/** The hosts that a section of task.toml allows, or undefined if it sets no network_mode. */
export function hostsOf({
  network_mode,
  allowed_hosts = [],
}: Pick<HarborStep['agent'], 'network_mode' | 'allowed_hosts'>): string[] | undefined {
  return network_mode && { 'no-network': [], public: [PUBLIC_HOSTS], allowlist: allowed_hosts }[network_mode];
}
