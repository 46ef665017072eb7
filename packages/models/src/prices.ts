import { CONFIG_FILE, costAt, type ModelSpec, NO_USAGE, type Usage, UserError } from '@evalfarm/shared';
import { splitModel } from './model-names.ts';

/**
 * USD for a call to the model of that name, or null when nobody knows its price. `billedUsd` is what the reply says
 * that it cost.
 */
export type Pricer = (name: string, usage: Usage, billedUsd?: number) => number | null;

/** The table is large, so it is loaded only where it is needed. */
export function loadPrices(): Promise<typeof import('@pydantic/genai-prices')> {
  return import('@pydantic/genai-prices');
}

export async function pricerFor({ id, prices }: ModelSpec): Promise<Pricer> {
  const { calcPrice } = await loadPrices();
  const providerId = splitModel(id).provider;
  return (name, usage, billedUsd) => {
    const override = Object.hasOwn(prices, name) && prices[name];
    // Another provider's `cost` may be in another currency, so there a configured price comes first.
    if (billedUsd !== undefined && (providerId === 'openrouter' || !override)) return billedUsd;
    if (override) return costAt(override, usage);
    const tokens = {
      input_tokens: Math.max(usage.inputTokens, usage.cacheReadTokens + usage.cacheWriteTokens),
      output_tokens: usage.outputTokens,
      cache_read_tokens: usage.cacheReadTokens,
      cache_write_tokens: usage.cacheWriteTokens,
    };
    return calcPrice(tokens, name, { providerId })?.total_price ?? null;
  };
}

/**
 * Throws if a model has no price, since a cost limit could not be enforced. `limit` names that limit in the message.
 */
export async function assertPricesKnown(models: ModelSpec[], limit: string): Promise<void> {
  for (const model of models) {
    const { provider, name } = splitModel(model.id);
    const price = await pricerFor(model);
    const unknown = [name, ...model.sideModels].find((one) => price(one, NO_USAGE) === null);
    if (unknown) {
      throw new UserError(
        `${limit} needs prices, and that of ${provider}/${unknown} is unknown. Add to ${CONFIG_FILE}, in USD per million tokens:\n` +
          `  models:\n    ${provider}/${unknown}: { price: { input: 3, output: 15 } }`,
      );
    }
  }
}
