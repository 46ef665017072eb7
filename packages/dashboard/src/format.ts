const DATE = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeStyle: 'short', hourCycle: 'h23' });
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' });

export function formatDate(iso: string): string {
  return DATE.format(new Date(iso));
}

export function formatCount(count: number, noun?: string): string {
  return count.toLocaleString('en') + (noun ? ` ${noun}${count === 1 ? '' : 's'}` : '');
}

export function formatCompact(count: number): string {
  return COMPACT.format(count);
}

export function someOf(names: string[], shown = 3): string {
  return names.slice(0, shown).join(', ') + (names.length > shown ? ` and ${names.length - shown} more` : '');
}

/** Nearly every target is the built-in agent's, so its name would only crowd the model's. */
export function shortName(target: string): string {
  return target.replace(/^builtin /, '');
}
