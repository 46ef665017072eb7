// How reports, exports and the dashboard word an override. It must run in a browser too.
import { formatScore } from './display.ts';
import type { Decision, Override } from './override.ts';
import { plural, shortList } from './text.ts';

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

/** What a score in a trend, or in the leaderboard across runs, owes to overrides. Each is left out if there is none. */
export interface OverrideMarks {
  /** How many of its trials are overridden. */
  overridden?: number;
  /** How many tests its sweep has set aside. Only a trend has this. */
  testsSetAside?: number;
  /** The runs that override or set aside some of the same work, which this score ignores. */
  overridesNotTaken?: string[];
}

/** Empty if there is nothing to say. */
export function describeMarks({ overridden, testsSetAside, overridesNotTaken: others }: OverrideMarks): string {
  return [
    overridden && `${plural(overridden, 'trial')} overridden`,
    testsSetAside && `${plural(testsSetAside, 'test')} set aside`,
    others &&
      `the score ignores what is overridden or set aside in ${others.length > 1 ? 'runs' : 'run'} ${shortList(others)}`,
  ]
    .filter(Boolean)
    .join('; ');
}

export function isOverridden({ overrides = [] }: { overrides?: Override[] }, check: string): boolean {
  return overrides.some((override) => override.check === check);
}
