import { type SourceOptions, status } from '@evalfarm/api';
import type { Flags } from '../options.ts';
import { renderStatus } from '../output/status.ts';
import { printResult } from '../output/text.ts';

export default async function statusCommand(run: string | undefined, flags: Flags<SourceOptions>): Promise<void> {
  printResult(flags, await status({ ...flags, run }), renderStatus);
}
