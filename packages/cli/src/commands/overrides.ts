import { listOverrides, type SourceOptions } from '@evalfarm/api';
import type { Flags } from '../options.ts';
import { renderOverrides } from '../output/overrides.ts';
import { printResult } from '../output/text.ts';

export default async function overridesCommand(run: string | undefined, flags: Flags<SourceOptions>): Promise<void> {
  const listing = await listOverrides({ ...flags, run });
  printResult(
    flags,
    listing,
    () => renderOverrides(listing) || `Nothing is overridden or set aside in run ${listing.run}.`,
  );
}
