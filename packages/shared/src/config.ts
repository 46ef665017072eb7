import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { agentEntrySchema, plainName, protocolsInput } from './adapter.ts';
import { endpointSchema } from './endpoint.ts';
import { parseInput, UserError } from './errors.ts';
import { priceSchema, settingsSchema } from './model.ts';
import { findUpwards, isFolder } from './paths.ts';
import { GiB, sizeBytes } from './units.ts';
import { parseYaml } from './yaml.ts';

export const CONFIG_FILE = 'evalfarm.yaml';

export const DEFAULT_IMAGE_CACHE_BYTES = 30 * GiB;

export type Env = Record<string, string | undefined>;

/** The rate limits of a provider or a model, shared by all workers. */
const rateLimitsSchema = z.strictObject({
  rpm: z.number().positive().optional(),
  tpm: z.number().positive().optional(),
  concurrency: z.int().positive().optional(),
});
export type RateLimits = z.infer<typeof rateLimitsSchema>;

const modelSchema = rateLimitsSchema.extend({
  price: priceSchema.optional(),
  settings: settingsSchema.optional(),
  sideModels: z.array(z.string()).optional(),
});

const providerSchema = rateLimitsSchema.extend({
  baseUrl: z.url({ protocol: /^https?$/, error: 'expected an http or https URL' }).optional(),
  protocols: protocolsInput.optional(),
  // The error is built with `input: null`, so that a key pasted here by mistake is never echoed.
  apiKeyEnv: z
    .string()
    .superRefine((name, context) => {
      const isLikeKey = /[a-z]/.test(name) && /[A-Za-z\d]{28}/.test(name);
      if (/^[A-Za-z_]\w*$/.test(name) && !isLikeKey) return;
      context.addIssue({ code: 'custom', input: null, message: 'expected the name of a variable, not the key itself' });
    })
    .optional(),
  ...endpointSchema.shape,
});
export type ProviderConfig = z.infer<typeof providerSchema>;

/** A section of named entries. An empty section is null in YAML, so null is accepted. */
function section<Value extends z.ZodType>(key: z.ZodString, value: Value): z.ZodType<Map<string, z.output<Value>>> {
  return z
    .record(key, value)
    .nullish()
    .transform((entries) => new Map(Object.entries(entries ?? {})));
}

const modelName = z.string().regex(/^[^/]+\/./, 'expected provider/name');

const configSchema = z.strictObject({
  providers: section(plainName, providerSchema),
  models: section(modelName, modelSchema),
  agents: section(plainName, agentEntrySchema),
  /** The disk that a worker's engine may give to the images that evalfarm pulls and builds. */
  imageCache: sizeBytes.optional(),
});

export type Config = z.infer<typeof configSchema> & { folder: string };

/** The folder whose config applies in `start`: that folder, or the nearest above it that has one. */
export function configFolderFrom(start: string): string {
  return existsSync(join(start, CONFIG_FILE)) ? start : (findUpwards(start, [CONFIG_FILE]) ?? start);
}

export function loadConfig(start: string): Config {
  const folder = configFolderFrom(start);
  const path = join(folder, CONFIG_FILE);
  if (isFolder(path)) throw new UserError(`${path} is a folder, and must be a file.`);
  const written = existsSync(path) ? parseYaml(readFileSync(path, 'utf8'), CONFIG_FILE) : null;
  return { ...parseInput(configSchema, written ?? {}, CONFIG_FILE), folder };
}
