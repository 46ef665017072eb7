import { CONFIG_FILE, type Config, type ProtocolName, type ProviderConfig } from './config.ts';
import { UserError, unknownName } from './errors.ts';

export type Env = Record<string, string | undefined>;

const BUILT_IN = new Map<string, ProviderConfig & { baseUrlEnv?: string }>([
  [
    'anthropic',
    {
      baseUrl: 'https://api.anthropic.com',
      baseUrlEnv: 'ANTHROPIC_BASE_URL',
      protocols: ['anthropic-messages'],
      apiKeyEnv: 'ANTHROPIC_API_KEY',
    },
  ],
  ['openai', { baseUrl: 'https://api.openai.com/v1', baseUrlEnv: 'OPENAI_BASE_URL', apiKeyEnv: 'OPENAI_API_KEY' }],
  ['google', { baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai', apiKeyEnv: 'GEMINI_API_KEY' }],
  ['openrouter', { baseUrl: 'https://openrouter.ai/api/v1', apiKeyEnv: 'OPENROUTER_API_KEY' }],
  ['ollama', { baseUrl: 'http://127.0.0.1:11434/v1' }],
]);

export interface Provider {
  name: string;
  baseUrl: string;
  protocols: ProtocolName[];
  apiKeyEnv?: string;
  rpm?: number;
}

/** A model with all that is needed to call it. It holds a key, so it never leaves its process. */
export interface ModelRoute {
  provider: Provider;
  /** The name that the provider knows it by. */
  name: string;
  key: string | undefined;
}

export function providerNames(config: Config): string[] {
  return [...new Set([...BUILT_IN.keys(), ...config.providers.keys()])];
}

export function resolveProvider(name: string, config: Config, env: Env): Provider {
  const builtIn = BUILT_IN.get(name);
  const own = config.providers.get(name);
  if (!builtIn && !own) {
    throw unknownName('provider', name, providerNames(config), `Add it under "providers" in ${CONFIG_FILE}.`);
  }
  const baseUrl = own?.baseUrl ?? (env[builtIn?.baseUrlEnv ?? ''] || builtIn?.baseUrl);
  if (!baseUrl) throw new UserError(`${CONFIG_FILE}: providers.${name}.baseUrl is required`);
  if (!URL.canParse(baseUrl)) throw new UserError(`${builtIn?.baseUrlEnv}: expected a URL (got "${baseUrl}")`);
  return { name, protocols: ['openai-chat'], ...builtIn, ...own, baseUrl };
}

export function resolveModel(model: string, config: Config, env: Env): ModelRoute {
  const [, providerName, name] = /^([^/\s]+)\/([^\s\p{C}]+)$/u.exec(model) ?? [];
  if (!providerName || !name) {
    throw new UserError(`Model "${model}" is not provider/name. Write it like anthropic/claude-sonnet-4-5.`);
  }
  const provider = resolveProvider(providerName, config, env);
  const key = provider.apiKeyEnv && env[provider.apiKeyEnv]?.trim();
  if (provider.apiKeyEnv && !key) {
    throw new UserError(`Model ${model} needs a key. Set ${provider.apiKeyEnv} in the environment.`);
  }
  return { provider, name, key };
}
