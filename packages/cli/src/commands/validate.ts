import { type ValidateOptions, validate } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import type { Flags } from '../options.ts';
import { printResult } from '../output/text.ts';
import { renderValidation } from '../output/validation.ts';
import { keepHeapSmall } from '../process.ts';
import { TerminalProgress } from '../terminal-progress.ts';

export default async function validateCommand(suites: string[], flags: Flags<ValidateOptions>): Promise<number> {
  keepHeapSmall();
  using progress = new TerminalProgress();
  const validation = await validate({ ...flags, suites, ...progress.options });
  printResult(flags, validation, renderValidation);
  return validation.ok ? EXIT.ok : EXIT.gateFailed;
}
