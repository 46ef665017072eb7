// A run that came in a bundle holds its sender's code, and names its sender's suites. Neither is run unasked.
import { statSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import type { Results, Run } from '@evalfarm/results';
import { JOB_VERSION, NOP, oneLine, type Plan, UserError } from '@evalfarm/shared';
import { namedSuites } from '@evalfarm/suites';
import type { RegradeOptions } from './regrade.ts';

export interface TrustOption {
  /** Lets the tests and agents that came in a bundle run, with the rights of a suite of your own. */
  trust?: boolean;
}

/** Any other path could be a script of the user's that loading would run. */
export function assertSuitesAreOwn({ id, origin }: Run, cwd: string): void {
  const named = namedSuites(cwd);
  const isOwn = (suite: string): boolean => {
    const path = resolve(cwd, suite);
    const found = statSync(path, { throwIfNoEntry: false });
    if (!found) return named.has(suite);
    return (found.isDirectory() || /\.eval\.\w+$/.test(path)) && `${path}${sep}`.startsWith(cwd + sep);
  };
  const names = origin.suites?.names ?? [];
  if (names.length > 0 && names.every(isOwn)) return;
  throw new UserError(
    `Run ${id} came in the bundle ${origin.receivedFrom}, and this folder lacks its suites${names.length > 0 ? ` (${oneLine(names.join(', '))})` : ''}. ` +
      'Name your copy with --suite, or add --trust to run the checks in the bundle, which are code and run outside the sandbox.',
  );
}

/** The plan of a regrade with the tests that the run has in the store. */
export async function storedTests(results: Results, { id, tests }: Run, options: RegradeOptions): Promise<Plan> {
  const { suites, tags, judge, env } = options;
  if (suites || options.tests || tags || judge || env)
    throw new UserError(
      "--trust regrades with all the bundle's tests, as they are. Drop it to use --suite, --test, --tag, --judge or --env.",
    );
  const hashes = await results.planBlobs(id);
  return {
    tests,
    targets: [NOP],
    repeats: 1,
    cells: tests.map((_, test) => ({ test, target: 0, repeats: 1 })),
    blobs: { keys: () => hashes, get: () => undefined, set() {} },
    jobVersion: JOB_VERSION,
    notices: [],
  };
}
