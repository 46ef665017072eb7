import { clip, tryJson } from '@evalfarm/shared';
import * as z from 'zod';
import type { ResponseHeaders } from '../endpoints/request.ts';

/**
 * Why a provider did not answer a call.
 * - `busy` and `outage` are temporary, so the call is retried.
 * - `quota` and `rejected` are about the account, the key or the model's name, and pause the model.
 * - The others are about this one request, so the error goes to the agent.
 */
type ProviderErrorKind = 'busy' | 'outage' | 'quota' | 'rejected' | RequestErrorKind;

/** `refused` is a content filter's. A request is also `too-long` if the account's rate limits could never allow it. */
type RequestErrorKind = 'too-long' | 'refused' | 'bad-request';

export interface ProviderError {
  kind: ProviderErrorKind;
  /** 0 if there was no reply at all. */
  status: number;
  body: string;
  waitMs?: number;
  headers?: ResponseHeaders;
}

export function isAboutRequest(kind: ProviderErrorKind): kind is RequestErrorKind {
  return kind === 'too-long' || kind === 'refused' || kind === 'bad-request';
}

const textOrEmpty = z.union([z.string(), z.number().transform(String)]).catch('');
const errorSchema = z.object({
  message: textOrEmpty,
  code: textOrEmpty,
  type: textOrEmpty,
  status: textOrEmpty,
  param: textOrEmpty,
  /** Anthropic's are an object, and Google's a list. */
  details: z.unknown().optional(),
  /** OpenRouter's. `raw` is the error of the provider behind it, and `reasons` are those of its moderation. */
  metadata: z
    .object({
      raw: z.unknown().optional(),
      provider_name: textOrEmpty,
      is_byok: z.boolean().nullish(),
      error_type: textOrEmpty,
      limit_source: textOrEmpty,
      reasons: z.unknown().optional(),
    })
    .optional()
    .catch(undefined),
});

// An error message may quote the agent's request, so these match only error codes or the start of the message.
const QUOTA_CODE =
  /insufficient_quota|billing_|spend_limit|usage_limit|credit_balance|openrouter_\w+_(budget|limit)|"quotaId":"\w*PerDay/;
const QUOTA_MESSAGE =
  /^(Your credit balance|You have reached your (specified|API usage)|Key limit exceeded|Your (project|billing account) has exceeded its (monthly )?spending cap|Your prepayment credits are depleted)/;
/** OpenRouter's 402 for calls in flight that might together cost more than the balance. It passes when they end. */
const IN_FLIGHT_BUDGET = /in_flight_budget/;
const BAD_KEY_MESSAGE = /^(API key (not valid|expired)|Please pass a valid API key)/;
// llama.cpp and Ollama answer 500 to a tool call that the model wrote badly.
const MALFORMED_CALL = /^(Failed to parse|error parsing) tool call/;
const REFUSAL_CODE = /content_filter|(content|bio|cyber)_policy|policy_violation|\b(moderation|refusal)\b/;
const REFUSAL_MESSAGE =
  /^(Invalid prompt: .*(flagged|safety)|Output blocked by content filter|Content Exists Risk|The response was filtered)/;
const TOO_LONG =
  /context[ _](length|window|size|limit)|(prompt|input) is too long|exceeds the maximum number of tokens/i;

interface ErrorBody {
  message: string;
  /** The error's type, code and the like, as one text. */
  codes: string;
  /** The request field that the provider blames. */
  param: string;
  /** Set if OpenRouter passes on another provider's error, which the other fields then describe. */
  upstream?: { name: string; usesOwnAccount: boolean };
}

export function parseErrorBody(body: string): ErrorBody {
  const [json] = [tryJson(body)].flat();
  const found = (json as { error?: unknown } | null | undefined)?.error ?? json;
  const error = errorSchema.safeParse(typeof found === 'string' ? { message: found } : found).data;
  if (!error) return { message: body.trim(), codes: '', param: '' };
  const { message, code, type, status, param, details, metadata } = error;
  const detailCodes = JSON.stringify(details ?? '').match(/(?<!\\)"(error_code|quotaId)":"[\w-]+/g) ?? [];
  const moderation = metadata?.reasons ? 'moderation' : '';
  const codes = [code, type, status, ...detailCodes, metadata?.error_type, metadata?.limit_source, moderation].join(
    ' ',
  );
  if (!metadata?.raw) return { message: (message || body).trim(), codes, param };
  const { raw, provider_name, is_byok } = metadata;
  const real = parseErrorBody(typeof raw === 'string' ? raw : JSON.stringify(raw));
  const upstream = { name: provider_name || 'the provider behind it', usesOwnAccount: is_byok === false };
  return { ...real, codes: `${real.codes} ${codes}`, upstream };
}

export function classifyError(httpStatus: number, body: string): ProviderErrorKind {
  const { message, codes, upstream } = parseErrorBody(body);
  // OpenRouter's 502 says only that the provider behind it failed.
  const status = upstream && httpStatus === 502 ? statusOfCodes(codes) : httpStatus;
  if (IN_FLIGHT_BUDGET.test(codes)) return 'busy';
  // If the spent account is OpenRouter's own, it is not the user's to mend.
  if (status === 402 || QUOTA_CODE.test(codes) || QUOTA_MESSAGE.test(message))
    return upstream?.usesOwnAccount ? 'outage' : 'quota';
  if (status === 429) return /^Request too large/.test(message) ? 'too-long' : 'busy';
  if ((status < 500 || upstream) && (REFUSAL_CODE.test(codes) || REFUSAL_MESSAGE.test(message))) return 'refused';
  if (status === 413 || ((status <= 500 || upstream) && TOO_LONG.test(`${codes} ${message.slice(0, 300)}`)))
    return 'too-long';
  if (MALFORMED_CALL.test(message)) return 'bad-request';
  if (status >= 500 || status === 408 || status === 409) return 'outage';
  const isMalformed = (status === 400 || status === 422) && !isBadKey(status, body) && !isUnknownModel(status, body);
  return isMalformed ? 'bad-request' : 'rejected';
}

/** The HTTP status that an error stands for, where the response's own status does not tell. */
function statusOfCodes(codes: string): number {
  if (/rate_limit/.test(codes)) return 429;
  const status = Number(/\b[45]\d\d\b/.exec(codes)?.[0]);
  if (status && status !== 502) return status;
  if (REFUSAL_CODE.test(codes) || /invalid_(request|prompt)|_policy|context_length/.test(codes)) return 400;
  return status || 500;
}

/** Whether no call can succeed until someone pays. With a low balance, OpenRouter still takes the smaller calls. */
export function isSpent(kind: ProviderErrorKind, body: string): boolean {
  return kind === 'quota' && !parseErrorBody(body).message.startsWith('This request requires more credits');
}

/** Google answers a bad key with 400. */
export function isBadKey(status: number, body: string): boolean {
  return status === 401 || BAD_KEY_MESSAGE.test(parseErrorBody(body).message);
}

/** Whether the provider seems not to know the model, which may have been misspelt or retired. */
export function isUnknownModel(status: number, body: string): boolean {
  const { message, codes } = parseErrorBody(body);
  return status === 404 || codes.includes('model_not_found') || /^\S+ is not a valid model/.test(message);
}

/** Finds an error inside a response with status 200, and works out the HTTP status that it stands for. */
export function inBandError(event: unknown): { status: number; body: string } | undefined {
  const { type, error, response, choices } = (event ?? {}) as {
    type?: unknown;
    error?: unknown;
    response?: { error?: unknown };
    choices?: { error?: unknown }[];
  };
  const found = error ?? response?.error ?? choices?.[0]?.error ?? (type === 'error' ? event : undefined);
  if (!found) return undefined;
  const body = JSON.stringify({ error: typeof found === 'object' ? found : { message: found } });
  return { status: statusOfCodes(parseErrorBody(body).codes), body };
}

export function httpErrorText(status: number, body: string): string {
  const { message, upstream } = parseErrorBody(body);
  return `HTTP ${status}${upstream ? ` from ${clip(upstream.name, 60)}` : ''}: ${clip(message, 500)}`;
}

/** How long the provider asks us to wait. Google puts that in the body, and others in a header. */
export function retryAfterMs(headers: ResponseHeaders, body = ''): number | undefined {
  const after = String(headers['retry-after']);
  const inBody = /"retryDelay\\?":\s*\\?"([\d.]+)s/.exec(body)?.[1];
  const candidates = [
    Number(headers['retry-after-ms']),
    Number(after) * 1000,
    Date.parse(after) - Date.now(),
    Number(inBody) * 1000,
  ];
  return candidates.find((ms) => ms >= 0 && Number.isFinite(ms));
}
