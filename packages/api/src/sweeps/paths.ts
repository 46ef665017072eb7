import { existsSync } from 'node:fs';
import { isAbsolute, relative, resolve } from 'node:path';
import { ownSuitePath } from '@evalfarm/suites';
import { withFilesAt } from '../targets/variants.ts';
import type { Sweep } from './fields.ts';

/** One that leads nowhere is moved too, so that it is refused, and not taken for a file in the other folder. */
const LIKE_A_PATH = /\/|\.(ts|ya?ml|jsonl?|[ct]sv|parquet|gz)$/i;

/** The same sweep, with each path that starts at the folder `from` written to start at `to`. */
export function movePaths(sweep: Sweep, from: string, to: string): Sweep {
  if (from === to) return sweep;
  const move = (path: string): string => (isAbsolute(path) ? path : relative(to, resolve(from, path)) || '.');
  const moveSuite = (suite: string): string => {
    const path = isAbsolute(suite) ? undefined : ownSuitePath(suite, from);
    if (path) return move(relative(from, path));
    return LIKE_A_PATH.test(suite) ? move(suite) : suite;
  };
  const { suites, agents, baseline, project, store } = sweep;
  const isBaselineFile = baseline && (LIKE_A_PATH.test(baseline) || existsSync(resolve(from, baseline)));
  return {
    ...sweep,
    ...(suites && { suites: suites.map(moveSuite) }),
    ...(agents && !Array.isArray(agents) && { agents: withFilesAt(agents, move) }),
    ...(isBaselineFile && { baseline: move(baseline) }),
    ...(project && { project: move(project) }),
    ...(store && { store: move(store) }),
  };
}
