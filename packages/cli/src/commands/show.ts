import { writeFileSync } from 'node:fs';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions, ServerOptions } from '../options.ts';
import { openResults } from '../places.ts';
import { printResult } from '../view/text.ts';
import { renderTrial } from '../view/trial.ts';

interface Options extends CommonOptions, ServerOptions {
  attempt?: number;
  full?: boolean;
  workspace?: string;
}

export default async function show(id: string, options: Options): Promise<number> {
  const { attempt, workspace, full = false } = options;
  using place = openResults(options);
  const detail = await place.results.trial(id, attempt);
  if (workspace !== undefined) writeFileSync(workspace, await place.results.workspace(detail.trial, attempt));
  printResult(options, detail, () => renderTrial(detail, full));
  return EXIT.ok;
}
