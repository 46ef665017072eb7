import { oneLine } from './display.ts';
import { groupBy } from './group-by.ts';
import { plural, shortList } from './text.ts';

/** A selected test that was left out, since it is invalid or asks for something that evalfarm refuses. */
export interface CannotRun {
  suite: string;
  test: string;
  reason: string;
}

const SHOWN_REASONS = 10;

/** A heading, and a line for each reason. `quote` makes a task's text safe to show. */
export function describeCannotRun(
  tests: CannotRun[],
  heading = `${plural(tests.length, 'test')} cannot run, and ${tests.length === 1 ? 'is' : 'are'} left out:`,
  quote: (text: string, maxChars: number) => string = oneLine,
): string[] {
  const groups = [...groupBy(tests, ({ reason }) => [reason])];
  const names = (some: CannotRun[]): string => {
    const all = some.map(({ test }) => test);
    return quote(shortList(all, 10), 1000);
  };
  const rest = groups.slice(SHOWN_REASONS).flatMap(([, some]) => some);
  return [
    heading,
    ...groups.slice(0, SHOWN_REASONS).map(([reason, some]) => `${names(some)}: ${quote(reason, 1000)}`),
    ...(rest.length > 0 ? [`${names(rest)}: for other reasons, which "validate --static" lists`] : []),
  ];
}
