import { follow, type ShowOptions, show, UserError } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import { type Flags, sourceFlag } from '../options.ts';
import { FollowedTrial } from '../output/followed-trial.ts';
import { printMessage, printResult } from '../output/text.ts';
import { renderTrial } from '../output/trial.ts';
import { renderPair } from '../output/trial-pair.ts';

type ShowFlags = Flags<ShowOptions & { full?: boolean; follow?: boolean }>;

export default async function showCommand(trial: string, other: string | undefined, flags: ShowFlags): Promise<number> {
  if (other !== undefined) return await showPair(trial, other, flags);
  const { id, hasPrinted } = flags.follow ? await printUntilOver(trial, flags) : { id: trial, hasPrinted: false };
  const detail = await show(id, { ...flags, diff: !flags.json });
  printResult(
    flags,
    detail,
    () =>
      renderTrial(detail, flags.full ?? false, { withTurns: !hasPrinted }) +
      (detail.hasWorkspace ? shellHint(detail.trial, flags) : ''),
  );
  if (flags.workspace !== undefined && detail.workspaceIsPartial)
    printMessage(
      detail.image
        ? `${flags.workspace} has all that the agent wrote, but lacks starting files that were too large to store. Those of the image are added only to a local store's trial, by an engine that has ${detail.image}.`
        : `${flags.workspace} lacks any files that the test's image has in the workspace, since the trial had no container. "evalfarm shell" shows them.`,
    );
  return EXIT.ok;
}

async function showPair(first: string, second: string, flags: ShowFlags): Promise<number> {
  const single = (['follow', 'attempt', 'workspace'] as const).find((flag) => flags[flag] !== undefined);
  if (single) throw new UserError(`--${single} is for one trial, and two were given.`);
  const options = { ...flags, diff: !flags.json };
  const pair = [await show(first, options), await show(second, options)] as const;
  printResult(flags, pair, () =>
    [renderPair(...pair), ...pair.map((detail) => renderTrial(detail, flags.full ?? false))].join('\n\n\n'),
  );
  return EXIT.ok;
}

function shellHint(trial: string, flags: ShowFlags): string {
  const words = ['evalfarm shell', trial, flags.attempt && `--attempt ${flags.attempt}`, sourceFlag(flags)];
  return `\n\nTo open its workspace in a container: ${words.filter(Boolean).join(' ')}`;
}

/** Returns the trial's whole id, since its number may by then stand for a trial of a later run. */
async function printUntilOver(trial: string, flags: ShowFlags): Promise<{ id: string; hasPrinted: boolean }> {
  const followed = new FollowedTrial(flags.full ?? false);
  let [id, hasPrinted] = [trial, false];
  for await (const detail of follow(trial, { ...flags, onMessage: printMessage })) {
    id = detail.trial;
    const changes = !flags.json && (hasPrinted || detail.inProgress) && followed.renderChanges(detail);
    if (!changes) continue;
    process.stdout.write(`${changes}\n\n`);
    hasPrinted = true;
  }
  return { id, hasPrinted };
}
