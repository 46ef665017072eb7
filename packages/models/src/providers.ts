import {
  CONFIG_FILE,
  type Config,
  type EndpointConfig,
  type Env,
  HEADER_VALUE,
  type ProtocolName,
  type ProviderConfig,
  type RateLimits,
  UserError,
  unknownName,
} from '@evalfarm/shared';
import { cloudOf } from './endpoints/clouds/index.ts';
import { assertFieldsAgree, vendorOf } from './endpoints/config.ts';
import type { Vendor } from './endpoints/credentials/source.ts';
import { variablesIn } from './endpoints/variables.ts';
import { splitModel } from './model-names.ts';

interface BuiltInProvider extends ProviderConfig {
  baseUrlEnv?: string;
  /** The path, below the base URL, of the provider's OpenAI-compatible API. */
  chatPath?: string;
}

const BUILT_IN_PROVIDERS = new Map<string, BuiltInProvider>([
  [
    'anthropic',
    {
      baseUrl: 'https://api.anthropic.com',
      baseUrlEnv: 'ANTHROPIC_BASE_URL',
      chatPath: '/v1',
      protocols: ['anthropic-messages', 'openai-chat'],
      apiKeyEnv: 'ANTHROPIC_API_KEY',
    },
  ],
  [
    'openai',
    {
      baseUrl: 'https://api.openai.com/v1',
      baseUrlEnv: 'OPENAI_BASE_URL',
      protocols: ['openai-responses', 'openai-chat'],
      apiKeyEnv: 'OPENAI_API_KEY',
    },
  ],
  [
    'google',
    {
      baseUrl: 'https://generativelanguage.googleapis.com',
      chatPath: '/v1beta/openai',
      protocols: ['gemini', 'openai-chat'],
      apiKeyEnv: 'GEMINI_API_KEY',
    },
  ],
  [
    'openrouter',
    {
      baseUrl: 'https://openrouter.ai/api/v1',
      protocols: ['openai-chat', 'openai-responses', 'anthropic-messages'],
      apiKeyEnv: 'OPENROUTER_API_KEY',
    },
  ],
  [
    'ollama',
    { baseUrl: 'http://127.0.0.1:11434/v1', protocols: ['openai-chat', 'openai-responses', 'anthropic-messages'] },
  ],
]);

export interface Provider extends RateLimits, EndpointConfig {
  name: string;
  baseUrl: string;
  chatPath?: string;
  protocols: ProtocolName[];
  apiKeyEnv?: string;
  /** Whose library supplies its credentials. */
  vendor?: Vendor;
}

/** Everything needed to call a model. It holds the key, so it must never leave its process. */
export interface ModelRoute {
  provider: Provider;
  /** The name that the provider knows it by. */
  name: string;
  key: string | undefined;
  /** The values of the variables that the provider's headers and query string name. */
  variables: Record<string, string>;
}

export function providerNames(config: Config): string[] {
  return [...new Set([...BUILT_IN_PROVIDERS.keys(), ...config.providers.keys()])];
}

export function resolveProvider(name: string, config: Config, env: Env): Provider {
  const builtIn = BUILT_IN_PROVIDERS.get(name);
  const own = config.providers.get(name);
  if (!builtIn && !own) {
    throw unknownName('provider', name, providerNames(config), `Add it under "providers" in ${CONFIG_FILE}.`);
  }
  if (own) assertFieldsAgree(name, own, Boolean(builtIn));
  const cloud = own && cloudOf(own);
  const baseUrl =
    own?.baseUrl ?? cloud?.defaultBaseUrl?.(own?.region ?? '') ?? (env[builtIn?.baseUrlEnv ?? ''] || builtIn?.baseUrl);
  if (!baseUrl) throw new UserError(`${CONFIG_FILE}: providers.${name}.baseUrl is required`);
  if (!URL.canParse(baseUrl) || !/^https?:/i.test(baseUrl))
    throw new UserError(`${builtIn?.baseUrlEnv}: expected an http or https URL (got "${baseUrl}")`);
  if (/[?#]/.test(baseUrl)) {
    const place = own?.baseUrl ? `${CONFIG_FILE}: providers.${name}.baseUrl` : builtIn?.baseUrlEnv;
    throw new UserError(`${place} must end with its path. Put a query string under providers.${name}.query`);
  }
  // An OpenAI-compatible server is most likely to support the chat protocol, so that is preferred.
  const isCompatibleServer = name === 'openai' && baseUrl !== builtIn?.baseUrl;
  const protocols = own?.protocols ??
    cloud?.protocols ??
    (isCompatibleServer ? builtIn?.protocols?.toReversed() : builtIn?.protocols) ?? ['openai-chat'];
  return { name, ...builtIn, ...own, protocols, vendor: own && vendorOf(own), baseUrl: baseUrl.replace(/\/+$/, '') };
}

/** The model's provider, with only the protocols that it serves this model over. */
export function providerOfModel(id: string, config: Config, env: Env): Provider {
  const { provider: providerName, name } = splitModel(id);
  const provider = resolveProvider(providerName, config, env);
  const protocols = config.providers.get(providerName)?.protocols ?? cloudOf(provider)?.protocolsOf?.(name);
  return protocols ? { ...provider, protocols } : provider;
}

/** The variables that a call to the provider needs, and that are not set. */
export function missingVariables(provider: Provider, env: Env): string[] {
  return [...new Set([provider.apiKeyEnv ?? [], variablesIn(provider)].flat())].filter((name) => !env[name]?.trim());
}

export function resolveModel(id: string, config: Config, env: Env): ModelRoute {
  const provider = providerOfModel(id, config, env);
  const missing = missingVariables(provider, env);
  if (missing.length > 0) {
    const needed = missing[0] === provider.apiKeyEnv ? 'a key' : "variables for its provider's headers or query";
    throw new UserError(`Model ${id} needs ${needed}. Set ${missing.join(' and ')} in the environment.`);
  }
  const read = (variable: string): string => {
    const value = env[variable]?.trim() ?? '';
    if (HEADER_VALUE.test(value)) return value;
    throw new UserError(`${variable} cannot be sent to ${provider.name}: it is not one line of ASCII.`);
  };
  return {
    provider,
    name: splitModel(id).name,
    key: provider.apiKeyEnv && read(provider.apiKeyEnv),
    variables: Object.fromEntries(variablesIn(provider).map((variable) => [variable, read(variable)])),
  };
}

/** The first of an agent's protocols that the provider speaks. */
export function commonProtocol(provider: Provider, spoken = provider.protocols): ProtocolName | undefined {
  return spoken.find((protocol) => provider.protocols.includes(protocol));
}
