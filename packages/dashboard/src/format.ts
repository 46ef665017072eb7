const DATE = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeStyle: 'short', hourCycle: 'h23' });

export function formatDate(iso: string): string {
  return DATE.format(new Date(iso));
}

export function formatCount(count: number, noun?: string): string {
  return count.toLocaleString('en') + (noun ? ` ${noun}${count === 1 ? '' : 's'}` : '');
}

/** Nearly every target is the built-in agent's, so its name would only crowd the model's. */
export function shortName(target: string): string {
  return target.replace(/^builtin /, '');
}
