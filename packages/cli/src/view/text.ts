import { styleText } from 'node:util';
import type { Activity } from '@evalfarm/scheduler';
import { formatDuration, formatUsd } from '@evalfarm/shared';
import stringWidth from 'string-width';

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

export function indent(text: string, spaces: number): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces));
}

/** Colours only where stdout is a terminal that wants them. */
export function paint(style: 'bold' | 'dim' | 'red' | 'green' | 'yellow', text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export function table(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
  const pad = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

export function headed(header: string[], rows: string[][]): string {
  return table([header.map((title) => paint('dim', title)), ...rows]);
}

/** Only a perfect score shows as 1.00, and only nothing as 0.00. */
export function formatScore(score: number | null): string {
  if (score === null) return '-';
  return (score > 0 && score < 1 ? Math.min(0.99, Math.max(0.01, score)) : score).toFixed(2);
}

export function formatCost(usd: number | null): string {
  return usd === null ? 'unknown' : formatUsd(usd);
}

export function formatEta(ms: number | null): string {
  return ms === null ? 'unknown' : formatDuration(ms);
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

export function waitLine({ model, reason, paused }: Activity['waits'][number]): string {
  return oneLine(`${model ?? 'The run'} ${paused ? 'is paused:' : 'is waiting for'} ${reason}`, 500);
}

/** Prints a command's result on stdout, as JSON or as text. */
export function printResult<Result>(
  { json }: { json?: boolean },
  result: Result,
  render: (result: Result) => string,
): void {
  process.stdout.write(`${json ? JSON.stringify(result, null, 2) : render(result)}\n`);
}

export function tell(message: string): void {
  process.stderr.write(`${inert(message)}\n`);
}
