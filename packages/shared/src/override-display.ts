// How reports, exports and the dashboard word an override. It must run in a browser too.
import { formatScore } from './display.ts';
import type { Decision, Override } from './override.ts';

/** As in `the check "style": 0.00 → 1.00`. */
export function describeOverride({ check, original, score }: Override): string {
  const subject = check === null ? 'the whole trial' : `the check "${check}"`;
  return `${subject}: ${formatScore(original.score)} → ${formatScore(score)}`;
}

/** The reason, with whatever is known of who gave it and when. */
export function describeDecision({ reason, by, at }: Decision): string {
  const facts = [by, at && `${at.slice(0, 16).replace('T', ' ')} UTC`].filter(Boolean);
  return facts.length > 0 ? `${reason} (${facts.join(', ')})` : reason;
}

export function overrideLine(override: Override): string {
  return `${describeOverride(override)} — ${describeDecision(override)}`;
}
