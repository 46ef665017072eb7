import { type CancelOptions, cancel, cancelTrial } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import { plural, UserError } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printMessage, printResult } from '../output/text.ts';

type CancelFlags = Flags<CancelOptions & { trial?: string }>;

export default async function cancelCommand(id: string | undefined, flags: CancelFlags): Promise<number> {
  if (flags.trial !== undefined) return cancelOne(id, flags.trial, flags);
  const { run, cancelled } = await cancel({ ...flags, run: id, onMessage: printMessage });
  printResult(flags, { run, cancelled }, () =>
    cancelled > 0
      ? `Cancelled ${plural(cancelled, 'trial')} of run ${run}. Finished ones are kept, and "resume" runs the rest.`
      : `Run ${run} has no trial left to cancel.`,
  );
  return EXIT.ok;
}

async function cancelOne(run: string | undefined, trial: string, flags: CancelFlags): Promise<number> {
  if (run !== undefined && !/^\d+$/.test(trial))
    throw new UserError(`--trial: after a run, give only the trial's number, not "${trial}".`);
  const result = await cancelTrial(run === undefined ? trial : `${run}.${trial}`, {
    ...flags,
    onMessage: printMessage,
  });
  printResult(flags, result, () =>
    result.cancelled > 0
      ? `Cancelled trial ${result.trial}. What it has done so far is kept, and "rerun" starts it again.`
      : `Trial ${result.trial} is over, so there is nothing to cancel.`,
  );
  return EXIT.ok;
}
