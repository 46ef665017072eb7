// What a run shows to be wrong with its tests, and what to do about its errors, for every kind of report.
import { groupBy, NO_VERDICT } from '@evalfarm/shared';
import type { Run } from '../store/runs.ts';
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

/** A sentence that leads up to a command, or to a list of tests. */
export interface NextStep {
  text: string;
  command?: string;
  tests?: string[];
}

const ABOUT_NAME_OR_SETTING = /Check the model's name|the model (answers only without|rejects the setting)/;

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
  const byKind = groupBy(problems.flat(), (problem) =>
    problem.unprepared
      ? ['unprepared']
      : isUnjudged(problem)
        ? ['judge']
        : problem.brokenTest
          ? ['broken']
          : problem.suspicion
            ? [problem.suspicion.kind]
            : [],
  );
  return Object.entries(HEADINGS).flatMap(([kind, [title, hint]]) => {
    const alike = groupBy(byKind.get(kind) ?? [], (problem) => [
      problem.unprepared?.subject ?? `${problem.name}\0${messageOf(problem)}`,
    ]);
    const faults = [...alike.values()].map(faultOf).sort((a, b) => b.trials - a.trials);
    return faults.length > 0 ? { title, hint, faults } : [];
  });
}

function isUnjudged({ brokenTest, reason }: Problem): boolean {
  return brokenTest !== undefined && reason?.startsWith(NO_VERDICT) === true;
}

function messageOf({ reason, suspicion }: Problem): string {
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
    message: messageOf(first),
    ...(first.unprepared && { hasOutput: true }),
    trials: problems.reduce((total, { count }) => total + count, 0),
    trial: first.trial,
  };
}

/** How to get a score for each kind of error. `commandFor` gives the command for this run, with the user's flags. */
export function errorSteps(
  { id, origin }: Run,
  problems: Problem[][],
  commandFor = (name: 'resume' | 'regrade'): string => `evalfarm ${name} ${id}`,
): NextStep[] {
  if (origin.importedFrom) return [];
  const all = problems.flat().filter(({ kind }) => kind === 'error');
  // A regrade runs no agent, so its errors of this kind are the original run's.
  const errors = all.filter(({ name }) => name !== 'provider' || !origin.regradeOf);
  const broken = errors.filter((error) => error.name === 'check' && !isUnjudged(error));
  const unjudged = errors.filter((error) => isUnjudged(error) && error.brokenTest?.canRegrade !== false);
  const toRunAgain = new Set(
    broken.flatMap(({ brokenTest }) => (brokenTest?.canRegrade === false ? brokenTest.name : [])),
  );
  return [
    all.some(({ reason }) => ABOUT_NAME_OR_SETTING.test(reason ?? '')) && {
      text: 'A run keeps the names and settings of its models and its judge. If one is wrong, start a new run.',
    },
    errors.length < all.length && {
      text: 'A regrade cannot mend errors of kind provider. To retry them in the original run:',
      command: `${commandFor('resume').replace(id, origin.regradeOf ?? id)} --retry-errors`,
    },
    unjudged.length > 0 && {
      text: 'To judge the stored work without running the agents again (add --judge to try another model):',
      command: commandFor('regrade'),
    },
    errors.length > broken.length + unjudged.length && {
      text:
        broken.length > 0
          ? 'To retry all the errors, which helps only those that are not of kind check:'
          : 'To retry the errors:',
      command: `${commandFor('resume')} --retry-errors`,
    },
    broken.some(({ brokenTest }) => brokenTest?.canRegrade !== false) && {
      text: 'Retrying does not mend a broken test. Fix it, and grade the stored work again, which runs no agent:',
      command: commandFor('regrade'),
    },
    toRunAgain.size > 0 && {
      text: 'These broken tests cannot be regraded. Fix them, and start a new run of them with --test:',
      tests: [...toRunAgain],
    },
  ].filter((step) => step !== false);
}
