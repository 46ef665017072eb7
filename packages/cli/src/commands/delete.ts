import { deleteRuns, type SourceOptions } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import { formatBytes, plural } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printResult } from '../output/text.ts';

export default async function deleteCommand(given: string[], flags: Flags<SourceOptions>): Promise<number> {
  printResult(flags, await deleteRuns(given, flags), ({ runs, artifacts, bytes }) =>
    [
      ...runs.map((run) => `run ${run}`),
      `Deleted ${plural(runs.length, 'run')} and ${plural(artifacts, 'artifact')} (${formatBytes(bytes)}).`,
    ].join('\n'),
  );
  return EXIT.ok;
}
