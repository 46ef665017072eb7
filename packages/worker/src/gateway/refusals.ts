import { clip, tryJson } from '@evalfarm/shared';

/**
 * Why a provider did not answer a call.
 * - `busy` and `outage` pass, and are waited out.
 * - `quota` and `rejected` are about the account, the key or the model's name, and pause the model.
 * - `unservable` is a request that the account's limits will never let through.
 * - `too-long` and `bad-request` are about this very request, so the agent is told.
 */
export type RefusalKind = 'busy' | 'outage' | 'quota' | 'rejected' | 'unservable' | 'too-long' | 'bad-request';

const SPENT_QUOTA = /insufficient_quota|credit balance|billing_(hard_limit|not_active|error)|usage limits|PerDay/;
// Some providers report these with a 400.
const BAD_KEY_OR_MODEL = /API_KEY_INVALID|valid API key|API key (not valid|expired)|not a valid model|model_not_found/i;
const TOO_LONG =
  /context[ _](length|window|size|limit)|(prompt|input) is too long|too many tokens|exceeds the maximum number of tokens/i;
const AGAINST_POLICY = /invalid_prompt|_policy|flagged/;

export function classify(status: number, body: string): RefusalKind {
  if (status === 402 || (status < 500 && SPENT_QUOTA.test(body))) return 'quota';
  if (status === 429) return /request too large/i.test(body) ? 'unservable' : 'busy';
  if (status === 413 || TOO_LONG.test(body)) return 'too-long';
  if (status >= 500 || status === 408 || status === 409) return 'outage';
  if (status === 403 && AGAINST_POLICY.test(body)) return 'bad-request';
  return (status === 400 || status === 422) && !BAD_KEY_OR_MODEL.test(body) ? 'bad-request' : 'rejected';
}

/** For an error inside a stream that began with 200. Undefined where it is the provider's own. */
export function classifyStreamError(event: string): 'too-long' | 'bad-request' | undefined {
  if (TOO_LONG.test(event)) return 'too-long';
  return AGAINST_POLICY.test(event) ? 'bad-request' : undefined;
}

export function refusalText(status: number, body: string): string {
  const parsed = [tryJson(body)].flat()[0] as { error?: { message?: unknown } } | undefined;
  const message = parsed?.error?.message;
  return `HTTP ${status}: ${clip((typeof message === 'string' ? message : body).trim(), 500)}`;
}

/** Google gives the wait in the body. */
export function retryAfterMs(headers: Record<string, string | string[] | undefined>, body = ''): number | undefined {
  const after = String(headers['retry-after']);
  const inBody = /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1];
  const candidates = [
    Number(headers['retry-after-ms']),
    Number(after) * 1000,
    Date.parse(after) - Date.now(),
    Number(inBody) * 1000,
  ];
  return candidates.find((ms) => ms >= 0 && Number.isFinite(ms));
}
