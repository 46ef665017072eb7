import type { ResponseHeaders } from '../endpoints/request.ts';

/** What a limit counts. */
export type LimitKind = 'requests' | 'input' | 'uncachedInput' | 'output';

/** A rate limit, as a response's headers give it. */
export interface ReportedLimit {
  kind: LimitKind;
  limit: number;
  remaining: number;
  /** The time until all of it is available again. */
  resetMs: number;
}

/** Anthropic also sends `tokens`, which only sums up the other two or repeats one of them. */
const ANTHROPIC_KINDS = { requests: 'requests', 'input-tokens': 'uncachedInput', 'output-tokens': 'output' } as const;
const MS_PER_UNIT: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/**
 * Reads Anthropic's or OpenAI's rate-limit headers. Other providers use OpenAI's names for limits over other periods, or
 * send -1, so a limit counts only if all three of its headers have the right form.
 */
export function reportedLimits(headers: ResponseHeaders): ReportedLimit[] {
  const anthropic = anthropicLimits(headers).filter(isValid);
  return anthropic.length > 0 ? anthropic : openaiLimits(headers).filter(isValid);
}

function isValid({ limit, remaining, resetMs }: ReportedLimit): boolean {
  return limit > 0 && remaining >= 0 && Number.isFinite(limit + remaining + resetMs);
}

function anthropicLimits(headers: ResponseHeaders): ReportedLimit[] {
  // This machine's clock may differ from the provider's.
  const now = Date.parse(String(headers.date)) || Date.now();
  return Object.entries(ANTHROPIC_KINDS).map(([name, kind]) => {
    const header = (part: string): string => String(headers[`anthropic-ratelimit-${name}-${part}`]);
    return { kind, ...countsOf(header), resetMs: Math.max(0, Date.parse(header('reset')) - now) };
  });
}

function openaiLimits(headers: ResponseHeaders): ReportedLimit[] {
  // OpenAI charges a call when it arrives, cached or not. Whatever it adds for the output shows in `remaining`.
  // Groq uses the same headers, but does not count cached reads.
  const kinds = { requests: 'requests', tokens: 'x-groq-region' in headers ? 'uncachedInput' : 'input' } as const;
  return Object.entries(kinds).map(([name, kind]) => {
    const header = (part: string): string => String(headers[`x-ratelimit-${part}-${name}`]);
    return { kind, ...countsOf(header), resetMs: parseDurationMs(header('reset')) };
  });
}

function countsOf(header: (part: string) => string): Pick<ReportedLimit, 'limit' | 'remaining'> {
  return { limit: Number.parseFloat(header('limit')), remaining: Number.parseFloat(header('remaining')) };
}

/** Reads "20ms", "1.5s" or "6m0s". Anything else is NaN. */
function parseDurationMs(text: string): number {
  const parts = [...text.matchAll(/([\d.]+)(ms|h|m|s)/g)];
  if (parts.length === 0) return Number.NaN;
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (MS_PER_UNIT[unit] ?? 0), 0);
}
