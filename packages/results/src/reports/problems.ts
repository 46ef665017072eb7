import { NOT_PREPARED, whyNeverRegradable } from '@evalfarm/shared';
import { type TrialOutcome, trialOutcomes } from '../store/outcomes.ts';
import { type Run, specOf } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type Suspicion, ThrownErrors } from './thrown-errors.ts';

/** Something that went wrong in one or more trials of a target. `reason` and `trial` come from the first of them. */
export interface Problem {
  /** A failed check, an agent that ended early, or an error. */
  kind: 'check' | 'ended' | 'error';
  /** Null for an error. Most are counted across tests, because their cause is seldom specific to one test. */
  test: string | null;
  name: string;
  reason: string | null;
  count: number;
  trial: string;
  /** For an error of kind `check`: the test to fix, and whether `regrade` can then score all these trials. */
  brokenTest?: { name: string; canRegrade: boolean };
  /** For an image or an agent that could not be pulled, built or installed: what it is, and the tests that need it. */
  unprepared?: { subject: string; tests: string[] };
  /** For a check that threw the same error for every target. */
  suspicion?: Suspicion;
}

/** Errors whose messages start alike are counted together, since the rest often holds an id or a time. */
const ERROR_KEY_CHARS = 60;
const UNPREPARED = new RegExp(`^(the (?:image|agent) .*?) ${NOT_PREPARED}: `);

/** Returns one list of problems for each target, in the order of `run.targets`. `numbers` limits it to those trials. */
export function problemsOf(store: Store, run: Run, numbers?: number[]): Problem[][] {
  const byTarget = run.targets.map(() => new Map<string, Problem>());
  const thrown = new ThrownErrors(store, run);
  const canRegrade = regradeRule(store, run);
  const listed = new Set<string>();
  for (const outcome of trialOutcomes(store, run.id, 'failuresAndErrors', numbers)) {
    const { id, test: position, target, ended, checks, error, notes } = outcome;
    const problems = byTarget[target] as Map<string, Problem>;
    const add = (
      key: string,
      kind: Problem['kind'],
      test: string | null,
      name: string,
      reason: string | null,
    ): Problem => {
      const problem = problems.get(key) ?? { kind, test, name, reason, count: 0, trial: id };
      if (problem.count++ === 0) problems.set(key, problem);
      return problem;
    };
    const test = run.tests[position]?.name ?? '';
    if (error) {
      const isOfTest = error.kind === 'check';
      const subject = error.kind === 'sandbox' ? UNPREPARED.exec(error.message)?.[1] : undefined;
      const key = `${error.kind} ${isOfTest && position} ${subject ?? error.message.slice(0, ERROR_KEY_CHARS)}`;
      const problem = add(key, 'error', null, error.kind, error.message);
      if (subject) {
        problem.unprepared ??= { subject, tests: [] };
        const entry = `${target} ${position} ${subject}`;
        if (!listed.has(entry)) problem.unprepared.tests.push(test);
        listed.add(entry);
      }
      if (isOfTest)
        problem.brokenTest = {
          name: test,
          canRegrade: problem.brokenTest?.canRegrade !== false && canRegrade(outcome),
        };
      continue;
    }
    if (ended && (ended !== 'end_turn' || notes.length > 0))
      add(`${position} ended ${ended}`, 'ended', test, ended, notes.join('; ') || null);
    for (const check of checks) {
      if (check.score === 1) continue;
      const problem = add(`${position} check ${check.name}`, 'check', test, check.name, check.reason);
      if (check.threw) thrown.add(outcome, check, problem);
    }
  }
  thrown.markSuspects();
  return byTarget.map((problems) => [...problems.values()]);
}

/** A trial that a broken check ended can be regraded if its test can, and its agent had done every step. */
function regradeRule(store: Store, run: Run): (outcome: TrialOutcome) => boolean {
  const stepsByTest = new Map<number, number | undefined>();
  return ({ test, snapshots }) => {
    if (!stepsByTest.has(test)) {
      const spec = specOf(store, run.tests[test] as Run['tests'][number]);
      stepsByTest.set(test, spec && !whyNeverRegradable(spec) ? spec.steps.length : undefined);
    }
    return stepsByTest.get(test) === snapshots;
  };
}
