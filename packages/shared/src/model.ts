import * as z from 'zod';
import type { Usage } from './trace.ts';

const usdPerMillion = z.number().nonnegative();
export const priceSchema = z.strictObject({
  input: usdPerMillion,
  output: usdPerMillion,
  cacheRead: usdPerMillion.optional(),
  cacheWrite: usdPerMillion.optional(),
});
export type Price = z.infer<typeof priceSchema>;

export function costAt({ input, output, cacheRead = input, cacheWrite = input }: Price, usage: Usage): number {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = usage;
  const fresh = Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens);
  return (fresh * input + cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite + outputTokens * output) / 1e6;
}

/** Prices for a run's calls that had none: for each of its targets, and for its judge. */
export const latePricesSchema = z.object({ targets: z.array(priceSchema.nullable()), judge: priceSchema.optional() });
export type LatePrices = z.infer<typeof latePricesSchema>;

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
  /** Prices from the config, by model name. They override the built-in price list. */
  prices: z.record(z.string(), priceSchema),
});
export type ModelSpec = z.infer<typeof modelSpecSchema>;
