// Where the scores of a sweep have overrides, and where a regrade or a reuse has left some behind.
import type { OverrideMarks } from '@evalfarm/shared';
import type { GradedTest, Sweep } from '../store/lineage.ts';
import { overriddenWork, testsSetAside } from '../store/overrides.ts';
import type { Store } from '../store/store.ts';

export interface Mark {
  test: string;
  /** Null for a test that is set aside, which holds for every target. */
  target: number | null;
  /** The run that has the override, or has set the test aside. */
  run: string;
  /** The sweep's score on the test is from that run. */
  counts: boolean;
}

/** `tests` are the sweep's, each from the run that graded it last. */
export function marksOf(store: Store, sweep: Sweep, tests: GradedTest[]): Mark[] {
  const overridden = sweep.runs.map((run) => ({ run, trials: overriddenWork(store, run) }));
  const setAside = sweep.runs.flatMap((run) =>
    [...testsSetAside(store, run).values()].map(({ test }) => ({ run, test })),
  );
  if (setAside.length === 0 && overridden.every(({ trials }) => trials.length === 0)) return [];
  const names = new Map(tests.map(({ run, position, name }) => [`${run} ${position}`, name]));
  const gradedIn = new Map(tests.map(({ name, run }) => [name, run]));
  const stillAside = new Set(setAside.filter(({ run, test }) => gradedIn.get(test) === run).map(({ test }) => test));
  return [
    ...overridden.flatMap(({ run: own, trials }) =>
      trials.flatMap(({ run, test: position, target }) => {
        const test = names.get(`${own} ${position}`);
        return test === undefined ? [] : { test, target, run, counts: run === own };
      }),
    ),
    ...setAside
      .map(({ run, test }) => ({ test, target: null, run, counts: gradedIn.get(test) === run }))
      .filter(({ test, counts }) => counts || !stillAside.has(test)),
  ];
}

export function marksOfTarget(marks: Mark[], position: number): Mark[] {
  return marks.filter(({ target }) => target === null || target === position);
}

export function summarizeMarks(marks: Mark[]): OverrideMarks {
  const counted = marks.filter(({ counts }) => counts);
  const overridden = counted.filter(({ target }) => target !== null).length;
  const testsSetAside = counted.length - overridden;
  const notTaken = [...new Set(marks.filter(({ counts }) => !counts).map(({ run }) => run))];
  return {
    ...(overridden > 0 && { overridden }),
    ...(testsSetAside > 0 && { testsSetAside }),
    ...(notTaken.length > 0 && { overridesNotTaken: notTaken }),
  };
}
