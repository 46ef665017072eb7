import { type SetAsideOptions, setAside, UserError, undoSetAside } from '@evalfarm/api';
import { oneLine } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { supersededWarning } from '../output/overrides.ts';
import { printResult } from '../output/text.ts';

export default async function setAsideCommand(
  given: string,
  { reason, undo, ...flags }: Flags<Partial<SetAsideOptions> & { undo?: boolean }>,
): Promise<void> {
  if (reason === undefined && !undo) throw new UserError('Say why, with --reason, or give --undo.');
  const result = await (reason === undefined ? undoSetAside(given, flags) : setAside(given, { ...flags, reason }));
  printResult(flags, result, ({ run, test }) =>
    undo
      ? `The test ${oneLine(test)} counts again in run ${run}.`
      : `The test ${oneLine(test)} is set aside in run ${run}. Its trials stay, and --undo makes them count again.${supersededWarning(result)}`,
  );
}
