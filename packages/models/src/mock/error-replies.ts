import type { MockReply } from './script.ts';

function anthropicError(status: number, error: object): MockReply {
  return { status, errorBody: { type: 'error', error, request_id: null } };
}

const DAILY_QUOTA = 'GenerateRequestsPerDayPerProjectPerModel-FreeTier';

/** The ways in which providers say that the account is spent, so that waiting a few minutes will not help. */
export const SPENT_QUOTAS = {
  /** The cap of the account's tier. Only `details`, and the lack of a `Retry-After`, tell it from a rate limit. */
  anthropicSpendCap: anthropicError(429, {
    type: 'rate_limit_error',
    message: 'You have reached your API usage limits: your organization has crossed its monthly API usage threshold.',
    details: { error_code: 'enforced_spend_limit_reached' },
  }),
  /** A limit that the account's owner set. */
  anthropicOwnLimit: anthropicError(400, {
    type: 'invalid_request_error',
    message: 'You have reached your specified API usage limits.',
  }),
  anthropicCredit: anthropicError(400, {
    type: 'invalid_request_error',
    message: 'Your credit balance is too low to access the Anthropic API.',
  }),
  openai: {
    status: 429,
    errorCode: 'insufficient_quota',
    text: 'You exceeded your current quota, please check your plan and billing details.',
  },
  /** Its `retryDelay` is short, although the quota is a day's. */
  geminiDaily: {
    status: 429,
    errorBody: {
      error: {
        code: 429,
        message: 'You exceeded your current quota, please check your plan and billing details.',
        status: 'RESOURCE_EXHAUSTED',
        details: [
          { '@type': 'type.googleapis.com/google.rpc.QuotaFailure', violations: [{ quotaId: DAILY_QUOTA }] },
          { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '34s' },
        ],
      },
    },
  },
  openrouter: { status: 402, errorBody: { error: { code: 402, message: 'Insufficient credits.' } } },
} satisfies Record<string, MockReply>;

/** The body in which OpenRouter passes on another provider's error. Its own message says nothing. */
export function openrouterUpstreamError(status: number, raw: object | string, providerName = 'Upstream'): object {
  const metadata = { raw: typeof raw === 'string' ? raw : JSON.stringify(raw), provider_name: providerName };
  return { error: { message: 'Provider returned error', code: status, metadata } };
}
