import { type RerunOptions, rerun } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import type { Flags } from '../options.ts';
import { printResult } from '../output/text.ts';
import { renderTrial } from '../output/trial.ts';
import { TerminalProgress } from '../terminal-progress.ts';

export default async function rerunCommand(trial: string, flags: Flags<RerunOptions>): Promise<number> {
  using progress = new TerminalProgress({ server: flags.server });
  const detail = await rerun(trial, { ...flags, ...progress.options });
  printResult(flags, detail, () => renderTrial(detail, false, { withTurns: false }));
  return flags.detach || detail.status === 'scored' ? EXIT.ok : EXIT.unscored;
}
