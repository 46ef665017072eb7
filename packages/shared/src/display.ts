// How text and figures are shown, the same in a terminal and in an export.
import { formatUsd } from './text.ts';

/** Spells out control characters, so that what an agent wrote cannot drive the terminal. */
export function inert(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

export function oneLine(text: string, maxChars = 160): string {
  const line = inert(
    text
      .trim()
      .slice(0, 4 * maxChars)
      .replace(/\s+/g, ' '),
  );
  return line.length > maxChars ? `${line.slice(0, maxChars - 1).toWellFormed()}…` : line;
}

/** Only a perfect score shows as 1.00, and only nothing as 0.00. */
export function formatScore(score: number | null): string {
  if (score === null) return '-';
  return (score > 0 && score < 1 ? Math.min(0.99, Math.max(0.01, score)) : score).toFixed(2);
}

export function formatCost(usd: number | null): string {
  return usd === null ? 'unknown' : formatUsd(usd);
}

export function formatInterval(interval: [number, number] | null): string {
  return interval ? interval.map((bound) => bound.toFixed(2)).join('–') : '-';
}

export function targetName({
  agent,
  agentVersion,
  model,
}: {
  agent: string;
  agentVersion?: string | null;
  model: string | null;
}): string {
  const name = agentVersion ? `${agent.replace(/@.*/, '')}@${agentVersion}` : agent;
  return inert(model === null ? name : `${name} ${model}`);
}
