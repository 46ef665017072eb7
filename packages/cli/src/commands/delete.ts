import { deleteRuns, type SourceOptions } from '@evalfarm/api';
import { formatBytes, plural } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printResult } from '../output/text.ts';

export default async function deleteCommand(given: string[], flags: Flags<SourceOptions>): Promise<void> {
  printResult(flags, await deleteRuns(given, flags), ({ runs, artifacts, bytes }) =>
    [
      ...runs.map((run) => `run ${run}`),
      `Deleted ${plural(runs.length, 'run')} and ${plural(artifacts, 'artifact')} (${formatBytes(bytes)}).`,
    ].join('\n'),
  );
}
