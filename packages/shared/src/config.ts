import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { parseInput } from './errors.ts';
import { commandText } from './limits.ts';
import { parseYaml } from './yaml.ts';

export const CONFIG_FILE = 'evalfarm.yaml';

export const protocolSchema = z.enum(['anthropic-messages', 'openai-chat']);
export type ProtocolName = z.infer<typeof protocolSchema>;

const usdPerMillion = z.number().nonnegative();
export const priceSchema = z.strictObject({
  input: usdPerMillion,
  output: usdPerMillion,
  cacheRead: usdPerMillion.optional(),
  cacheWrite: usdPerMillion.optional(),
});
export type Price = z.infer<typeof priceSchema>;

const providerSchema = z.strictObject({
  baseUrl: z.url({ protocol: /^https?$/, error: 'expected an http or https URL' }).optional(),
  protocols: z
    .array(z.preprocess((name) => (name === 'anthropic' ? 'anthropic-messages' : name), protocolSchema))
    .min(1)
    .optional(),
  // Checked outside zod's view of the value, so that a key pasted here by mistake is never echoed.
  apiKeyEnv: z
    .string()
    .superRefine((name, context) => {
      if (/^[A-Za-z_]\w*$/.test(name)) return;
      context.addIssue({ code: 'custom', input: null, message: 'expected the name of a variable, not the key itself' });
    })
    .optional(),
  rpm: z.number().positive().optional(),
});
export type ProviderConfig = z.infer<typeof providerSchema>;

const agentSchema = z.strictObject({
  command: commandText,
  files: z.string().optional(),
  install: commandText.optional(),
});

/** A heading with nothing under it is null in YAML. */
function section<Value extends z.ZodType>(key: z.ZodString, value: Value): z.ZodType<Map<string, z.output<Value>>> {
  return z
    .record(key, value)
    .nullish()
    .transform((entries) => new Map(Object.entries(entries ?? {})));
}

const plainName = z.string().regex(/^\w[\w.-]*$/, 'expected a name of letters, digits, ".", "_" and "-"');
const modelName = z.string().regex(/^[^/]+\/./, 'expected provider/name');

const configSchema = z.strictObject({
  providers: section(plainName, providerSchema),
  models: section(modelName, z.strictObject({ price: priceSchema.optional() })),
  agents: section(plainName, agentSchema),
});

export type Config = z.infer<typeof configSchema> & { folder: string };

export function loadConfig(folder: string): Config {
  const path = join(folder, CONFIG_FILE);
  const written = existsSync(path) ? parseYaml(readFileSync(path, 'utf8'), CONFIG_FILE) : null;
  return { ...parseInput(configSchema, written ?? {}, CONFIG_FILE), folder };
}
