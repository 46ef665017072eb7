import * as z from 'zod';
import { parseInput, UserError } from './errors.ts';

const usdPerMillion = z.number().nonnegative();
export const priceSchema = z.strictObject({
  input: usdPerMillion,
  output: usdPerMillion,
  cacheRead: usdPerMillion.optional(),
  cacheWrite: usdPerMillion.optional(),
});
export type Price = z.infer<typeof priceSchema>;

export const settingsSchema = z.strictObject({
  temperature: z.number().min(0).max(2).optional(),
  topP: z.number().min(0).max(1).optional(),
  maxTokens: z.int().positive().optional(),
  reasoningEffort: z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']).optional(),
});
export type ModelSettings = z.infer<typeof settingsSchema>;

/** What a job says about its model. The provider's URL and key come from the worker's own config. */
export const modelSpecSchema = z.object({
  /** provider/name */
  id: z.string(),
  settings: settingsSchema,
  /** Names of other models of the same provider that the agent may call. */
  sideModels: z.array(z.string()),
  /** By name, in place of the price list's. */
  prices: z.record(z.string(), priceSchema),
});
export type ModelSpec = z.infer<typeof modelSpecSchema>;

export function splitModel(id: string): { provider: string; name: string } {
  const [, provider, name] = /^([^/\s]+)\/([^\s\p{C}]+)$/u.exec(id) ?? [];
  if (provider && name) return { provider, name };
  throw new UserError(`Model "${id}" is not provider/name. Write it like anthropic/claude-sonnet-4-5.`);
}

/** Reads `provider/name?temperature=0.2&reasoningEffort=high`. */
export function parseModelLabel(label: string): { id: string; settings: ModelSettings } {
  const [id = '', ...query] = label.split('?');
  const pairs = [...new URLSearchParams(query.join('?'))].map(([key, value]) => [
    key,
    /^[\d.]+$/.test(value) ? Number(value) : value,
  ]);
  return { id, settings: parseInput(settingsSchema, Object.fromEntries(pairs), `Model ${label}`) };
}

/** The same settings always give the same label, so that a target can be followed across runs. */
export function modelLabel(id: string, settings: ModelSettings): string {
  const pairs = Object.entries(settings).map((pair) => pair.join('='));
  return pairs.length > 0 ? `${id}?${pairs.sort().join('&')}` : id;
}
