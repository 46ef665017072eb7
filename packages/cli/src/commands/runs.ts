import { type ListRunsOptions, listRuns } from '@evalfarm/api';
import type { Flags } from '../options.ts';
import { renderRuns } from '../output/runs.ts';
import { printResult } from '../output/text.ts';

export default async function runsCommand(flags: Flags<ListRunsOptions & { all?: boolean }>): Promise<void> {
  printResult(flags, await listRuns({ ...flags, limit: flags.all ? undefined : flags.limit }), renderRuns);
}
