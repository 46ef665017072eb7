import { type ShowOptions, show } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import type { Flags } from '../options.ts';
import { printMessage, printResult } from '../output/text.ts';
import { renderTrial } from '../output/trial.ts';

export default async function showCommand(
  trial: string,
  flags: Flags<ShowOptions & { full?: boolean }>,
): Promise<number> {
  const detail = await show(trial, { ...flags, diff: !flags.json });
  printResult(flags, detail, () => renderTrial(detail, flags.full ?? false));
  if (flags.workspace !== undefined && detail.workspaceIsPartial)
    printMessage(
      `${flags.workspace} has all that the agent wrote, but lacks starting files that were too large to store. Those of the image are added only to a local store's trial, by an engine that has ${detail.image}.`,
    );
  return EXIT.ok;
}
