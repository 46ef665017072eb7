import { editRun, type SourceOptions, UserError } from '@evalfarm/api';
import { escapeControls, formatLabels, parseLabel } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printResult } from '../output/text.ts';

export default async function labelCommand(
  given: string,
  added: string[],
  flags: Flags<SourceOptions & { remove?: string[] }>,
): Promise<void> {
  if (added.length === 0 && !flags.remove) throw new UserError('Give labels, as KEY=VALUE or KEY, or --remove KEY.');
  const edit = { labels: Object.fromEntries(added.map(parseLabel)), removeLabels: flags.remove };
  printResult(flags, await editRun(given, { ...flags, ...edit }), ({ run, labels }) => {
    const shown = escapeControls(formatLabels(labels).join(', '));
    return shown ? `Run ${run} has the labels ${shown}` : `Run ${run} has no labels.`;
  });
}
