import type { ModelSettings } from '@evalfarm/shared';
import type { AssistantModelMessage, LanguageModel, ModelMessage, ProviderMetadata } from 'ai';
import type { ModelRoute } from '../providers.ts';

interface ClientOptions {
  route: ModelRoute;
  /** The gateway writes these into each request. */
  settings: ModelSettings;
  /** The settings that make one of the AI SDK's providers call the gateway. */
  connection: { baseURL: string; apiKey: string; fetch: typeof fetch };
  /** The conversation may go on after the first reply, so it is worth caching. */
  continues: boolean;
}

/** How one conversation of evalfarm's own uses the AI SDK's provider for a protocol. */
export interface ProtocolClient {
  model: Extract<LanguageModel, { specificationVersion: 'v3' }>;
  toolOptions?: { strict: boolean };
  request(messages: ModelMessage[]): {
    messages: ModelMessage[];
    maxOutputTokens?: number;
    providerOptions?: ProviderMetadata;
  };
  /** Adds to a reply what the provider wants back and the SDK would drop. */
  toReplay?(reply: AssistantModelMessage, metadata: ProviderMetadata | undefined): AssistantModelMessage;
  /** Given the message of a 400, changes the next request to avoid it. Returns false if it cannot. */
  adaptTo?(error: string): boolean;
}

/** Changes the text of a whole streamed reply, so that the SDK can read it. */
export type MendStream = (stream: string) => string;

export type CreateClient = (options: ClientOptions) => ProtocolClient;
