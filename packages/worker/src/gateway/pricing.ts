import type { ModelRoute, Price, Usage } from '@evalfarm/shared';

export type Pricer = (usage: Usage) => number | null;

/** USD for a call, or null when nobody knows the price. */
export async function pricerFor(route: ModelRoute, override: Price | undefined): Promise<Pricer> {
  if (override) return (usage) => costAt(override, usage);
  const { calcPrice } = await import('@pydantic/genai-prices');
  return (usage) => {
    const tokens = {
      input_tokens: Math.max(usage.inputTokens, usage.cacheReadTokens + usage.cacheWriteTokens),
      output_tokens: usage.outputTokens,
      cache_read_tokens: usage.cacheReadTokens,
      cache_write_tokens: usage.cacheWriteTokens,
    };
    return calcPrice(tokens, route.name, { providerId: route.provider.name })?.total_price ?? null;
  };
}

function costAt({ input, output, cacheRead = input, cacheWrite = input }: Price, usage: Usage): number {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = usage;
  const fresh = Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens);
  return (fresh * input + cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite + outputTokens * output) / 1e6;
}
