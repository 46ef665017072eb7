import type { Standings, StandingsQuery } from '@evalfarm/results';
import { checkOptions } from './check-options.ts';
import { openResults } from './open-results.ts';
import type { RunSelection, SourceOptions } from './options.ts';

export interface LeaderboardOptions extends SourceOptions, RunSelection, StandingsQuery {}

/** Ranks every target in the store by its latest work on the tests of one run. `name` and `labels` say which runs count. */
export async function leaderboard(options: LeaderboardOptions = {}): Promise<Standings> {
  checkOptions('leaderboard', options);
  const { run, name, labels, includeChanged } = options;
  using results = openResults(options);
  return await results.standings(run, { name, labels, includeChanged });
}
