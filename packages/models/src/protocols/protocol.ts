import type { Message, ModelSettings, StopReason, ToolCall, Usage } from '@evalfarm/shared';
import * as z from 'zod';
import type { Provider } from '../providers.ts';

export type RequestBody = Record<string, unknown>;

export interface Reply {
  text: string;
  reasoning?: string;
  toolCalls: ToolCall[];
  /** Absent when the reply broke off. */
  stopReason?: StopReason;
  /** The provider's own word, where `stopReason` is `refusal` or `other`, or where it says that the reply failed. */
  finishReason?: string;
  usage?: Usage;
  /** The model's id as the provider returned it. */
  modelId?: string;
  /** What the provider says that the call cost. */
  billedUsd?: number;
  /** The reply is marked as Ollama's. */
  isFromOllama?: boolean;
  /** The agent never received this reply. */
  isUndelivered?: boolean;
}

export type Stop = Pick<Reply, 'stopReason' | 'finishReason'>;

export const NO_REPLY: Reply = { text: '', toolCalls: [] };

/** How to read and forward one wire protocol. */
export interface Protocol {
  /**
   * Matches the end of the path, since clients disagree on whether a base URL includes the version.
   * Where the model is named in the path, and not in the body, it is the group `model`.
   */
  path: RegExp;
  /** The provider's URL for a call. `path` is the one that the agent requested; without it, the call is unstreamed. */
  url(provider: Provider, model: string, path?: string): string;
  authorize(key: string): Record<string, string>;
  /** The GET request that lists a provider's models, with any headers that it needs besides the key. */
  modelList(provider: Provider): { url: string; headers?: Record<string, string> };
  /** The whole conversation of a request. Throws if the request is not of this protocol. */
  messages(request: RequestBody): Message[];
  /** The request fields that carry these settings. A field that is undefined stays as the agent sent it. */
  settings(settings: ModelSettings, request: RequestBody, provider: Provider): RequestBody;
  /** The smallest valid request. */
  ping(model: string, prompt: string): RequestBody;
  /** Request fields that make the provider search, fetch, or call another server or model. */
  hostedFields: string[];
  /** The tool's name, if it is one that the provider runs itself to do such things. */
  hostedTool(tool: RequestBody): string | undefined;
  /**
   * For protocols whose streams report usage only when asked: the request changed to ask for it, and a test for the
   * extra events that this causes.
   */
  requestUsage?(request: RequestBody): { request: RequestBody; isUnrequested(event: unknown): boolean } | undefined;
  /** Whether the request asks for the rest of a reply that stopped with `CONTINUATION`. */
  continuesReply?(request: RequestBody): boolean;
  /** Joins the events of a stream into the body that an unstreamed call would have returned. */
  assemble(events: unknown[]): unknown;
  reply(body: unknown): Reply;
}

export const tokenCount = z
  .number()
  .nonnegative()
  .nullish()
  .transform((tokens) => Math.min(Math.round(tokens ?? 0), 1e12));

/** Gemini's finish reason for a long reply whose rest must be asked for in another call. */
export const CONTINUATION = 'CONTINUATION';

/** Gateways pass on the words of the provider behind them, so every protocol may carry any of these. */
const REFUSAL = /refusal|content_filter|guardrail|safety|recitation|blocklist|prohibited|spii|model_armor|^sensitive$/i;

/** How a reply stopped, given a finish reason that is none of its protocol's ordinary ones. */
export function unusualStop(word: string): Stop {
  return { stopReason: REFUSAL.test(word) ? 'refusal' : 'other', finishReason: word.slice(0, 100) };
}

const billSchema = z.object({
  usage: z.object({
    cost: z.number().nonnegative(),
    is_byok: z.boolean().catch(false),
    cost_details: z.object({ upstream_inference_cost: z.number().nonnegative() }).catch({ upstream_inference_cost: 0 }),
  }),
});

/** OpenRouter's `usage.cost`. With the user's own key for the provider behind it, that is only OpenRouter's fee. */
export function billedUsdOf(body: unknown): number | undefined {
  const usage = billSchema.safeParse(body).data?.usage;
  return usage && usage.cost + (usage.is_byok ? usage.cost_details.upstream_inference_cost : 0);
}

/** Message content as text. In a list of parts, a part without text becomes "[its type]". */
export const contentText = z
  .union([z.string(), z.array(z.looseObject({ type: z.string().optional(), text: z.string().nullish() }))])
  .nullish()
  .transform((content) =>
    Array.isArray(content) ? content.map(({ type, text }) => text ?? `[${type}]`).join('\n') : (content ?? ''),
  );

/** The `hostedTool` of protocols that tell tools apart by a `type` field. */
export function hostedToolType({ type }: RequestBody): string | undefined {
  return typeof type === 'string' && /^(?!tool_search).*(search|fetch|mcp|advisor)/.test(type) ? type : undefined;
}

/** A copy of `original` with `fields` set, except those that are undefined. */
export function withFields(original: unknown, fields: RequestBody): RequestBody {
  return {
    ...(original as object),
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
  };
}
