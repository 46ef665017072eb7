import { editRun, type SourceOptions, UserError } from '@evalfarm/api';
import { oneLine } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printResult } from '../output/text.ts';

export default async function renameCommand(
  given: string,
  newName: string | undefined,
  flags: Flags<SourceOptions & { remove?: boolean }>,
): Promise<void> {
  if ((newName === undefined) !== Boolean(flags.remove)) throw new UserError('Give either a name or --remove.');
  printResult(flags, await editRun(given, { ...flags, name: newName ?? null }), ({ run, name }) =>
    name === null ? `Run ${run} has no name.` : `Run ${run} is named ${oneLine(name)}.`,
  );
}
