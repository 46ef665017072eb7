import type { IncomingHttpHeaders } from 'node:http';
import type { Message, ProtocolName } from '@evalfarm/shared';

/**
 * Whose chat completions the mock imitates. `anthropic` and `google` are their OpenAI-compatible endpoints. `ollama` and
 * `llama.cpp` also treat a prompt that is too long in their own way, in every protocol.
 */
export type ChatDialect = 'openai' | 'openrouter' | 'anthropic' | 'google' | 'deepseek' | 'ollama' | 'llama.cpp';

export interface MockRequest {
  protocol: ProtocolName;
  dialect: ChatDialect;
  model: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
  stream: boolean;
  messages: Message[];
  tools: MockTool[];
  /** The text of the last user message. */
  prompt: string;
  /** How many tool results have come back since then. */
  toolResults: number;
}

export interface MockTool {
  name: string;
  namespace?: string;
  properties: Record<string, { type?: unknown }>;
  required: string[];
}

export interface MockToolCall {
  name: string;
  namespace?: string;
  /** A string is sent unchanged, so it can be truncated JSON. */
  arguments: object | string;
  /** On responses: a call of a custom tool, which takes plain text. */
  isCustom?: boolean;
}

export interface MockUsage {
  /** Cache reads and writes included. */
  input: number;
  /** Reasoning included. */
  output: number;
  /** Read from the cache. */
  cached?: number;
  cacheWrite?: number;
  reasoning?: number;
  /** Added to the protocol's usage object as they are, such as OpenRouter's `{ cost: 0.01 }`. */
  extra?: object;
}

export interface MockError {
  status: number;
  /** Default: the status's name. */
  message?: string;
  /** Anthropic's `type`, OpenAI's `code` or Google's `status`. Default: the usual one for the HTTP status. */
  code?: string;
  /** The request field that OpenAI blames. */
  param?: string;
  /** The exact body, in place of one made from the fields above. A string is sent unchanged. */
  body?: object | string;
}

export interface MockRateLimit {
  limit: number;
  remaining: number;
  /** Until the allowance is full again. Default: a minute. */
  resetMs?: number;
}

export interface MockReply {
  text?: string;
  toolCalls?: MockToolCall[];
  /**
   * Comes before the text, signed in the protocol's way: a `thinking` block, a reasoning item with `encrypted_content`,
   * or a `thoughtSignature`. On chat it is OpenRouter's `reasoning_details`, Google's `extra_content`, or the
   * `reasoning_content` of DeepSeek and local servers. OpenAI's chat shows none.
   */
  reasoning?: string;
  /** Sends `reasoning` only in encrypted form, such as Anthropic's `redacted_thinking`. */
  redactsReasoning?: boolean;
  /** The reply ran into the output limit. */
  cutShort?: boolean;
  /**
   * The provider's own word, such as `pause_turn`, `content_filter` or `MALFORMED_FUNCTION_CALL`. On responses it is the
   * reason why the response is `incomplete`.
   */
  finishReason?: string;
  /** OpenRouter's `native_finish_reason`. Default: the same as `finish_reason`. */
  nativeFinishReason?: string;
  /** Declines in these words: OpenAI's `refusal` content, Anthropic's stop reason `refusal`, or Gemini's `SAFETY`. */
  refusal?: string;
  /** Gemini only: no candidate, and this `promptFeedback.blockReason`. */
  blockReason?: string;
  /** Default: 100 in and 20 out, unless the mock `countsTokens`. With `false`, the reply carries none. */
  usage?: MockUsage | false;
  /** Silence before the response's headers. */
  latencyMs?: number;
  /**
   * Opens the stream, and then sends only the protocol's keep-alives, for `forMs` or until `until` resolves. An
   * unstreamed call gets blank lines from OpenRouter and DeepSeek, and silence from the others.
   */
  keepAlive?: { everyMs: number } & ({ forMs: number } | { until: Promise<unknown> });
  /** Fails the call with this HTTP status, and `text` as the message. */
  status?: number;
  /** With `status`: see `MockError.code`. */
  errorCode?: string;
  /** With `status`: see `MockError.param`. */
  errorParam?: string;
  /** With `status`: see `MockError.body`. */
  errorBody?: object | string;
  /** With `status`: sends the error inside a response with status 200, before any output. */
  inBand?: boolean;
  /** Streams the reply's output, and then this error in place of its ending. An unstreamed call gets only the error. */
  midStreamError?: MockError;
  /**
   * Sent as Anthropic's or OpenAI's rate-limit headers, with errors too. Only Anthropic tells input from output, and
   * Gemini has no such headers.
   */
  rateLimits?: Partial<Record<'requests' | 'tokens' | 'inputTokens' | 'outputTokens', MockRateLimit>>;
  /** Any other headers, such as `retry-after`. */
  headers?: Record<string, string>;
  /** Halfway through the reply, drops the connection or closes it as if all were well. */
  breakOff?: 'reset' | 'close';
}

export type MockScript = (request: MockRequest) => MockReply | Promise<MockReply>;

/** What one model accepts. Whatever is left out is not limited. */
export interface MockModel {
  /** The id that its replies give, as for an alias. Default: the name that was asked for. */
  id?: string;
  /** In place of the mock's own `dialect`. */
  dialect?: ChatDialect;
  /** The largest output limit that a request may set. */
  maxOutputTokens?: number;
  /**
   * A longer prompt is rejected, and on chat so is one that leaves no room for the request's output limit. The dialect
   * `ollama` rejects neither: it cuts the prompt, which shows only in the usage. Turns on `countsTokens` for this model.
   */
  contextTokens?: number;
  /** Rejects a top-p, and any temperature but 1. */
  rejectsSampling?: boolean;
  /**
   * The reasoning efforts that it accepts, in lower case. An empty list is a model that cannot reason. Without
   * `none`, its reasoning cannot be turned off.
   */
  efforts?: string[];
  /** On chat, takes only `max_completion_tokens`, as OpenAI's reasoning models do. */
  rejectsMaxTokens?: boolean;
  /** On chat, rejects tools unless `reasoning_effort` is `none`, as OpenAI's newest models do. */
  rejectsToolsWithReasoning?: boolean;
  /** On messages, rejects a conversation that ends with the assistant, as Anthropic's newer models do. */
  rejectsPrefill?: boolean;
  /** The shortest prefix of a prompt that is cached. Default: 1024. */
  minCacheTokens?: number;
  /** Its chat template has no tools: the script sees none, and the client is not told. */
  dropsTools?: boolean;
}

/** A request that the mock rejected by itself. The script never sees it. */
export interface MockRejection {
  url: string;
  status: number;
  message: string;
}

export interface MockOptions {
  /** Default: `openai`. */
  dialect?: ChatDialect;
  /** By the model's name, as requests give it. */
  models?: Record<string, MockModel>;
  /** Any model that is not in `models` is unknown. */
  rejectsOtherModels?: boolean;
  /** The keys that it accepts. Default: any, or none. */
  keys?: string[];
  /**
   * Where a script gives no usage, reports a token for every four characters, and what the provider's prompt cache
   * would have read and written.
   */
  countsTokens?: boolean;
  /**
   * Accepts fields, types and values that its schemas do not list, as clients that are newer than the schemas send.
   * Every other rule still holds.
   */
  acceptsUnknown?: boolean;
  /** Hands the call that precedes a sweep to the script. By default the mock answers it with "ok". */
  passesPreflight?: boolean;
  onRejection?(rejection: MockRejection): void;
}
