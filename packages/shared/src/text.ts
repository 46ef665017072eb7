/** Shortens text to about `maxChars`, keeping both ends and saying how much is gone. */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const half = Math.floor(maxChars / 2);
  return `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters cut …]\n${text.slice(-half)}`.toWellFormed();
}

/** In cents. An amount below one cent gets two significant digits, so that it does not look free. */
export function formatUsd(usd: number): string {
  const isBelowCent = usd > 0 && usd < 0.01;
  return `$${isBelowCent ? usd.toLocaleString('en', { maximumSignificantDigits: 2 }) : usd.toFixed(2)}`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The value of JSON text, or undefined when it is not JSON. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** One line of JSON Lines. U+2028 and U+2029 are escaped because some readers, such as Node's, split lines at them. */
export function jsonLine(value: unknown): string {
  return `${JSON.stringify(value).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`;
}

/** Quotes any text as one word for a POSIX shell. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node reports a connection that failed on several addresses with an empty message.
  return error.message || (error instanceof AggregateError ? messageOf(error.errors[0]) : error.name);
}

export function lastLine(text: string): string {
  return text.trim().split('\n').at(-1) ?? '';
}

export function shortList(names: string[], shown = 3): string {
  return names.slice(0, shown).join(', ') + (names.length > shown ? ` and ${names.length - shown} more` : '');
}
