import {
  type Config,
  type ModelSettings,
  type ModelSpec,
  parseInput,
  settingsSchema,
  UserError,
} from '@evalfarm/shared';
import { EXAMPLE_MODELS } from './example-models.ts';

export function splitModel(id: string): { provider: string; name: string } {
  const [, provider, name] = /^([^/\s]+)\/([^\s\p{C}]+)$/u.exec(id) ?? [];
  if (provider && name) return { provider, name };
  throw new UserError(`Model "${id}" is not provider/name. Write it like ${EXAMPLE_MODELS.anthropic}.`);
}

/** Reads `provider/name?temperature=0.2&reasoningEffort=high`. */
function parseModelLabel(label: string): { id: string; settings: ModelSettings } {
  const [id = '', ...query] = label.split('?');
  if (id.includes(',') || /,[^/&]+\//.test(query.join('?')))
    throw new UserError(
      `Model "${label}" holds a comma. Name one model at a time: repeat the flag, as in -m a/x -m a/y, or write a list.`,
    );
  const pairs = [...new URLSearchParams(query.join('?'))].map(([key, value]) => [
    key,
    /^[\d.]+$/.test(value) ? Number(value) : value,
  ]);
  return { id, settings: parseInput(settingsSchema, Object.fromEntries(pairs), `Model ${label}`) };
}

/** Builds the model's part of a job from its label, with the settings, side models and prices from the config. */
export function modelSpecOf(label: string, config: Config): ModelSpec {
  const { id, settings } = parseModelLabel(label);
  const { provider, name } = splitModel(id);
  const own = config.models.get(id);
  const sideModels = (own?.sideModels ?? []).map((side) =>
    side.startsWith(`${provider}/`) ? side.slice(provider.length + 1) : side,
  );
  const prices = [name, ...sideModels].flatMap((one) => {
    const price = config.models.get(`${provider}/${one}`)?.price;
    return price ? [[one, price]] : [];
  });
  return { id, settings: { ...own?.settings, ...settings }, sideModels, prices: Object.fromEntries(prices) };
}
