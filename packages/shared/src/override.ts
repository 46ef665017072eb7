// A person's verdict in place of a check's or a trial's, and their decision to set a test aside.
import * as z from 'zod';
import type { CheckResult } from './result.ts';
import { type Verdict, verdictOfChecks } from './score.ts';

const MAX_REASON_CHARS = 2000;
const MAX_NAME_CHARS = 200;

const score = z.number().min(0).max(1);
const reason = z
  .string()
  .trim()
  .min(1, 'expected a reason')
  .max(MAX_REASON_CHARS, `expected at most ${MAX_REASON_CHARS} characters`);
const name = z
  .string()
  .trim()
  .min(1, 'expected a name')
  .max(MAX_NAME_CHARS, `expected at most ${MAX_NAME_CHARS} characters`);

/** Who decided, when and why. A CSV file and a published page keep less than that. */
export const decisionSchema = z.object({
  reason: z.string(),
  /** As the client states it. Nothing verifies it. */
  by: z.string().nullable(),
  /** In ISO 8601. */
  at: z.iso.datetime().nullable(),
});
export type Decision = z.infer<typeof decisionSchema>;

export const overrideSchema = decisionSchema.extend({
  /** Null for the whole trial. */
  check: z.string().nullable(),
  score,
  /** What grading gave. Only a check has a reason. */
  original: z.object({ score, reason: z.string().nullable() }),
});
export type Override = z.infer<typeof overrideSchema>;

export const overrideRequestSchema = z.strictObject({ check: z.string().optional(), score, reason, by: name });
export type OverrideRequest = z.infer<typeof overrideRequestSchema>;

export const setAsideRequestSchema = z.strictObject({ test: z.string(), reason, by: name });
export type SetAsideRequest = z.infer<typeof setAsideRequestSchema>;

/** An overridden check has the person's reason, so that whatever lists failed checks says who failed it. */
export function overriddenChecks(graded: CheckResult[], overrides: Override[]): CheckResult[] {
  const byCheck = new Map(overrides.map((override) => [override.check, override]));
  return graded.map((check) => {
    const override = byCheck.get(check.name);
    return override ? { ...check, score: override.score, reason: `overridden: ${override.reason}` } : check;
  });
}

/** The reverse of `overriddenChecks`. */
export function originalChecks(overridden: CheckResult[], overrides: Override[]): CheckResult[] {
  const byCheck = new Map(overrides.map(({ check, original }) => [check, original]));
  return overridden.map((check) => ({ ...check, ...byCheck.get(check.name) }));
}

/** For a trial with at least one override. One of the whole trial comes before those of its checks. */
export function overriddenVerdict(graded: CheckResult[], overrides: Override[]): Verdict {
  const whole = overrides.find(({ check }) => check === null);
  return whole
    ? { score: whole.score, passed: whole.score === 1 }
    : verdictOfChecks(overriddenChecks(graded, overrides));
}
