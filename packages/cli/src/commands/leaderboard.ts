import { type LeaderboardOptions, leaderboard } from '@evalfarm/api';
import type { Flags } from '../options.ts';
import { renderStandings } from '../output/standings.ts';
import { printResult } from '../output/text.ts';

export default async function leaderboardCommand(
  run: string | undefined,
  flags: Flags<LeaderboardOptions>,
): Promise<void> {
  printResult(flags, await leaderboard({ ...flags, run }), renderStandings);
}
