import { clip, excerpt } from '@evalfarm/shared';

const MAX_TEXT_CHARS = 12_000;

/** Cuts a prompt, message or output to the length that the dashboard displays. */
export function truncate(text: string): string {
  return clip(text, MAX_TEXT_CHARS);
}

export function truncateLog(text: string): string {
  return excerpt(text, MAX_TEXT_CHARS);
}
