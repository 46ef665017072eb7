import { type RepriceOptions, reprice } from '@evalfarm/api';
import { CONFIG_FILE, plural } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printResult } from '../output/text.ts';

export default async function repriceCommand(given: string | undefined, flags: Flags<RepriceOptions>): Promise<void> {
  printResult(
    flags,
    await reprice({ ...flags, run: given }),
    ({ runs }) =>
      runs.map(({ run, trials }) => `Run ${run}: filled in the costs of ${plural(trials, 'trial')}.`).join('\n') ||
      `The prices in ${CONFIG_FILE} change no cost.`,
  );
}
