import { clip, tryJson } from '@evalfarm/shared';

/**
 * Why a provider did not answer a call.
 * - `busy` and `outage` pass, and are waited out.
 * - `denied` is about the key, the quota or the model's name, and waiting does not help.
 * - `too-long` and `bad-request` are about this very request, so the agent is told.
 */
export type RefusalKind = 'busy' | 'outage' | 'denied' | 'too-long' | 'bad-request';

const SPENT_QUOTA = /insufficient_quota|credit balance|billing_(hard_limit|not_active|error)|usage limits/i;
// Some providers report these with a 400.
const BAD_KEY_OR_MODEL = /API_KEY_INVALID|valid API key|API key (not valid|expired)|not a valid model|model_not_found/i;
const TOO_LONG =
  /context[ _](length|window|size|limit)|(prompt|input) is too long|too many tokens|exceeds the maximum number of tokens/i;

export function classify(status: number, body: string): RefusalKind {
  if (status === 429) return SPENT_QUOTA.test(body) ? 'denied' : 'busy';
  if (status === 413 || TOO_LONG.test(body)) return 'too-long';
  if (status >= 500 || status === 408 || status === 409) return 'outage';
  // OpenRouter's moderation judges the request, not the account.
  if (status === 403 && /flagged/i.test(body)) return 'bad-request';
  if (status !== 400 && status !== 422) return 'denied';
  return SPENT_QUOTA.test(body) || BAD_KEY_OR_MODEL.test(body) ? 'denied' : 'bad-request';
}

export function refusalText(status: number, body: string): string {
  const parsed = [tryJson(body)].flat()[0] as { error?: { message?: unknown } } | undefined;
  const message = parsed?.error?.message;
  return `HTTP ${status}: ${clip((typeof message === 'string' ? message : body).trim(), 500)}`;
}

export function retryAfterMs(headers: Record<string, string | string[] | undefined>): number | undefined {
  const after = String(headers['retry-after']);
  const candidates = [Number(headers['retry-after-ms']), Number(after) * 1000, Date.parse(after) - Date.now()];
  return candidates.find((ms) => ms >= 0);
}
