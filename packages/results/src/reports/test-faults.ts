// What a run shows to be wrong with its tests, for every kind of report.
import { groupBy, NO_VERDICT } from '@evalfarm/shared';
import { sum } from '../statistics/scores.ts';
import type { Problem } from './problems.ts';

/** One message, with all the tests and targets that have it. */
export interface TestFault {
  tests: string[];
  /** Null for a broken test or image, whose message says what failed. */
  check: string | null;
  message: string;
  /** The message ends with the output of a build or a script, whose lines should be kept. */
  hasOutput?: boolean;
  trials: number;
  trial: string;
}

export interface TestFaultGroup {
  title: string;
  hint: string;
  faults: TestFault[];
}

const HEADINGS = {
  broken: ['Broken tests', 'These trials are errors of kind check, and have no score.'],
  unprepared: ['Not set up', 'These trials are errors of kind sandbox, and have no score.'],
  judge: ['Not judged', 'These trials are errors of kind check, and have no score.'],
  bug: ['Likely bugs in checks', 'Each of these threw the same error for every target, and scored 0.'],
  missing: [
    'What no agent made',
    'Every target failed these in the same way. Does the prompt ask for what they look for?',
  ],
} as const;

/** The groups that have any fault, most serious first. */
export function testFaults(problems: Problem[][]): TestFaultGroup[] {
  const byKind = groupBy(problems.flat(), (problem) => [kindOf(problem)]);
  return Object.entries(HEADINGS).flatMap(([kind, [title, hint]]) => {
    const alike = groupBy(byKind.get(kind) ?? [], (problem) => [
      problem.unprepared?.subject ?? `${problem.name}\0${faultMessage(problem)}`,
    ]);
    const faults = [...alike.values()].map(faultOf).sort((a, b) => b.trials - a.trials);
    return faults.length > 0 ? { title, hint, faults } : [];
  });
}

/** A key of `HEADINGS`. Undefined if the problem is not the test's fault. */
function kindOf(problem: Problem): string | undefined {
  if (problem.unprepared) return 'unprepared';
  if (isUnjudged(problem)) return 'judge';
  return problem.brokenTest ? 'broken' : problem.suspicion?.kind;
}

export function isUnjudged({ brokenTest, reason }: Problem): boolean {
  return brokenTest !== undefined && reason?.startsWith(NO_VERDICT) === true;
}

function faultMessage({ reason, suspicion }: Problem): string {
  return suspicion && suspicion.threw !== 'Error' ? `${suspicion.threw}: ${reason}` : (reason ?? '');
}

function faultOf(problems: Problem[]): TestFault {
  const first = problems[0] as Problem;
  return {
    tests: [
      ...new Set(
        problems.flatMap(({ brokenTest, unprepared, test }) => unprepared?.tests ?? brokenTest?.name ?? test ?? ''),
      ),
    ],
    check: first.brokenTest || first.unprepared ? null : first.name,
    message: faultMessage(first),
    ...(first.unprepared && { hasOutput: true }),
    trials: sum(problems.map(({ count }) => count)),
    trial: first.trial,
  };
}
