import { createOpenAICompatible, type MetadataExtractor } from '@ai-sdk/openai-compatible';
import type { JSONValue } from 'ai';
import { z } from 'zod';
import type { CreateClient } from '../client.ts';

type Fields = Record<string, JSONValue | undefined>;

const deltaSchema = z.object({
  reasoning: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  reasoning_details: z.array(z.record(z.string(), z.json())).nullish(),
});

/** The SDK makes this schema anew for each model object, and zod then compiles it again. */
let chunkSchema: unknown;

export const createClient: CreateClient = ({ route, connection, continues }) => {
  // Claude caches only when it is asked to. With this field, OpenRouter asks.
  const asksForCache = continues && route.provider.name === 'openrouter' && route.name.includes('anthropic/');
  const provider = createOpenAICompatible({
    ...connection,
    // Only under this name does the SDK send Gemini's thought signatures back.
    name: 'google',
    includeUsage: true,
    supportsStructuredOutputs: true,
    metadataExtractor: reasoningExtractor,
    transformRequestBody: (body) => (asksForCache ? { ...body, cache_control: { type: 'ephemeral' } } : body),
  });
  const model = provider.chatModel(route.name);
  chunkSchema ??= Reflect.get(model, 'chunkSchema');
  return {
    model: Object.assign(model, { chunkSchema }),
    request: (messages) => ({ messages }),
    toReplay: (reply, metadata) => ({ ...reply, providerOptions: { openaiCompatible: metadata?.replay ?? {} } }),
  };
};

/** Servers differ in which field holds the reasoning, and each wants it back in its own. The SDK knows only one. */
const reasoningExtractor: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const texts: { reasoning?: string; reasoning_content?: string } = {};
    const details: Fields[] = [];
    return {
      processChunk(chunk) {
        const delta = deltaSchema.safeParse((chunk as { choices?: { delta?: unknown }[] }).choices?.[0]?.delta).data;
        for (const field of ['reasoning', 'reasoning_content'] as const)
          if (delta?.[field]) texts[field] = (texts[field] ?? '') + delta[field];
        for (const detail of delta?.reasoning_details ?? []) addDetail(details, detail);
      },
      buildMetadata: () => ({
        replay: { reasoning_content: undefined, ...texts, ...(details.length > 0 && { reasoning_details: details }) },
      }),
    };
  },
};

/** OpenRouter streams a block of reasoning in pieces, and its signature holds only for the whole. */
function addDetail(details: Fields[], piece: Fields): void {
  const last = details.at(-1);
  const field = { 'reasoning.text': 'text', 'reasoning.summary': 'summary' }[String(piece.type)];
  if (!field || !last || last.type !== piece.type || last.index !== piece.index || last.signature) {
    details.push(piece);
    return;
  }
  const text = `${last[field] ?? ''}${piece[field] ?? ''}`;
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), { [field]: text });
}
