import { dateFormatIn } from '@evalfarm/shared/display';

/** The server needs this to find a run by the date that the page shows. */
export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const formatTime = dateFormatIn();

export function formatDate(iso: string): string {
  return formatTime(new Date(iso));
}

export function formatCount(count: number, noun?: string): string {
  return count.toLocaleString('en') + (noun ? ` ${noun}${count === 1 ? '' : 's'}` : '');
}

/** Drops "builtin" from a target's name. Nearly every target uses that agent, so the model's name is enough. */
export function shortName(target: string): string {
  return target.replace(/^builtin /, '');
}

/** The number that ends a trial's id. */
export function trialNumber(trial: string): string {
  return trial.slice(trial.lastIndexOf('.') + 1);
}
