// Formats text and numbers the same way for the terminal, exports and the dashboard. It must run in a browser too.
import type { ModelWait } from './activity.ts';
import type { WorkerInfo } from './fleet.ts';
import type { Limits } from './limits.ts';
import type { Outcome } from './result.ts';
import { formatUsd, plural } from './text.ts';
import type { Usage } from './trace.ts';

/** Escapes control characters, so that what an agent wrote cannot control the terminal. */
export function escapeControls(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

export function oneLine(text: string, maxChars = 160): string {
  const line = escapeControls(
    text
      .trim()
      .slice(0, 4 * maxChars)
      .replace(/\s+/g, ' '),
  );
  return line.length > maxChars ? `${line.slice(0, maxChars - 1).toWellFormed()}…` : line;
}

/** Rounds down, so that 100% means all. The 1e-9 is there because 0.29 × 100 is just under 29 in floating point. */
export function formatCoverage(share: number | null): string {
  return `${Math.floor(100 * (share ?? 0) + 1e-9)}%`;
}

/** Only a score of exactly 1 shows as 1.00, and only exactly 0 as 0.00. */
export function formatScore(score: number | null): string {
  if (score === null) return '-';
  return (score > 0 && score < 1 ? Math.min(0.99, Math.max(0.01, score)) : score).toFixed(2);
}

/** `knownUsd` is the part of an unknown cost that is known. */
export function formatCost(usd: number | null, knownUsd = 0): string {
  if (usd !== null) return formatUsd(usd);
  return knownUsd > 0 ? `at least ${formatUsd(knownUsd)}` : 'unknown';
}

interface Costs {
  costUsd: number | null;
  /** A scheduler of an earlier version sends none. */
  judgeCostUsd?: number | null;
}

/** What counts against a run's budget. */
export function totalCost({ costUsd, judgeCostUsd = 0 }: Costs): number | null {
  return costUsd === null || judgeCostUsd === null ? null : costUsd + judgeCostUsd;
}

/** What a run spent on its agents and its judge. */
export function formatSpend(costs: Costs & { knownCostUsd?: number }): string {
  return formatCost(totalCost(costs), (costs.knownCostUsd ?? 0) + (costs.judgeCostUsd ?? 0));
}

export function formatLabels(labels: Record<string, string>): string[] {
  return Object.entries(labels).map(([key, value]) => (value ? `${key}=${value}` : key));
}

export function formatPercent(share: number | null): string {
  return share === null ? '-' : `${(100 * share).toFixed(1)}%`;
}

export function formatPercentInterval(interval: [number, number] | null): string {
  return interval ? `${(100 * interval[0]).toFixed(1)}–${formatPercent(interval[1])}` : '-';
}

export function formatInterval(interval: [number, number] | null): string {
  return interval ? interval.map((bound) => bound.toFixed(2)).join('–') : '-';
}

export function formatBytes(bytes: number): string {
  const power = [3, 2, 1].find((power) => bytes >= 1024 ** power) ?? 0;
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${['bytes', 'KiB', 'MiB', 'GiB'][power]}`;
}

export function formatDuration(ms: number): string {
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const [h, m, s] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  if (h > 0) return `${h}h${m ? ` ${m}m` : ''}`;
  return m > 0 ? `${m}m${s ? ` ${s}s` : ''}` : `${s}s`;
}

/** Writes a time as "Dec 31, 2026, 06:47". A time zone that is absent, or unknown here, means this machine's. */
export function dateFormatIn(timeZone?: string): (time: number | Date) => string {
  try {
    // Two formats, because browsers differ in the word between a date and its time.
    const day = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeZone });
    const clock = new Intl.DateTimeFormat('en', { timeStyle: 'short', hourCycle: 'h23', timeZone });
    return (time) => `${day.format(time)}, ${clock.format(time)}`;
  } catch (error) {
    if (timeZone === undefined) throw error;
    return dateFormatIn();
  }
}

export function formatDifference(value: number): string {
  return `${value < -0.005 ? '-' : '+'}${Math.abs(value).toFixed(2)}`;
}

export function formatUsage({ inputTokens, outputTokens, cacheReadTokens, estimated }: Usage): string {
  return `${inputTokens} in${cacheReadTokens ? ` (${cacheReadTokens} cached)` : ''}, ${outputTokens} out${estimated ? ', estimated' : ''}`;
}

export function formatLimits(limits: Limits): string {
  return [
    formatDuration(limits.timeoutMs),
    plural(limits.maxTurns, 'turn'),
    `${formatBytes(limits.memoryBytes)} memory`,
    `${formatBytes(limits.diskBytes)} disk`,
    plural(limits.cpus, 'CPU'),
    `${limits.processes} processes`,
    ...(limits.maxCostUsd ? [`${formatCost(limits.maxCostUsd)} a trial`] : []),
  ].join(', ');
}

const WITHOUT_RESULT = {
  running: 'running',
  lost: 'cut off, since its worker was lost',
  abandoned: 'cut off, since its worker gave it back',
  interrupted: 'cut off, since its worker or its scheduler has gone',
};

/** An attempt has `ended` once it has a result, which may also say that it was cut off. */
export type AttemptState = 'ended' | keyof typeof WITHOUT_RESULT;

/** A scheduler of release 0.1.0 gives no `state`. */
export function formatOutcome(outcome: Outcome | undefined, state: AttemptState = 'ended'): string {
  if (!outcome) return state === 'ended' ? 'no result' : WITHOUT_RESULT[state];
  if (outcome.status === 'cut-off') return `cut off, since ${oneLine(outcome.reason)}`;
  return outcome.status === 'error'
    ? `${outcome.kind} error: ${oneLine(outcome.message)}`
    : `scored ${formatScore(outcome.score)}`;
}

/** Formats the arguments of a tool call, one on each line. */
export function formatArguments(args: unknown): string {
  const text = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value ?? null));
  const entries = typeof args === 'object' && args ? Object.entries(args) : [];
  return entries.map(([name, value]) => `${name}: ${text(value)}`).join('\n') || text(args);
}

export function formatWait({ model, reason, paused }: ModelWait): string {
  return oneLine(`${model ?? 'The run'} ${paused ? 'is paused:' : 'is waiting for'} ${reason}`, 500);
}

const OWN_AGENTS = ['builtin', 'direct'];

export function targetName({
  agent,
  agentVersion,
  model,
}: {
  agent: string;
  agentVersion?: string | null;
  model: string | null;
}): string {
  // The version of one of evalfarm's own cannot be chosen, so it is no part of the name.
  const name = agentVersion && !OWN_AGENTS.includes(agent) ? `${withoutVersion(agent)}@${agentVersion}` : agent;
  return escapeControls(model === null ? name : `${name} ${model}`);
}

/** An agent's name without its `@version`. */
export function withoutVersion(agent: string): string {
  return agent.replace(/@.*/, '');
}

export function formatEta(ms: number | null): string {
  return ms === null ? 'unknown' : formatDuration(ms);
}

/** Made once, since that takes far longer than using it, and not before it is needed. */
let compactFormat: Intl.NumberFormat | undefined;

export function formatCompact(count: number): string {
  compactFormat ??= new Intl.NumberFormat('en', { notation: 'compact' });
  return compactFormat.format(count);
}

export function formatWorkerProblem({ trouble, declines }: Pick<WorkerInfo, 'trouble' | 'declines'>): string {
  return trouble ?? declines.map(({ model, reason }) => `not ${model ?? 'trials with no model'}: ${reason}`).join('; ');
}
