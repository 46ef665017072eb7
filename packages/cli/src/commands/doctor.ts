import { type DoctorOptions, doctor } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import { escapeControls } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printResult, styled, table } from '../output/text.ts';
import { TerminalProgress } from '../terminal-progress.ts';

export default async function doctorCommand(flags: Flags<DoctorOptions>): Promise<number> {
  using progress = new TerminalProgress();
  const { ok, checks } = await doctor({ ...flags, ...progress.options });
  const rows = checks.flatMap(({ ok: passed, name, detail, warnings = [] }) => [
    [passed ? styled('green', '✓') : styled('red', '✗'), name, escapeControls(detail)],
    ...warnings.map((warning) => [styled('yellow', '!'), name, escapeControls(warning)]),
  ]);
  printResult(flags, { ok, checks }, () => table(rows));
  return ok ? EXIT.ok : EXIT.badInput;
}
