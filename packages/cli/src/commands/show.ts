import { writeFileSync } from 'node:fs';
import { Store, trialDetail } from '@evalfarm/scheduler';
import { UserError } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions } from '../options.ts';
import { printResult } from '../view/text.ts';
import { renderTrial } from '../view/trial.ts';

interface Options extends CommonOptions {
  attempt?: number;
  full?: boolean;
  workspace?: string;
}

export default function show(id: string, options: Options): number {
  using store = Store.open(options.store);
  const { detail, snapshot } = trialDetail(store, id, options.attempt);
  if (options.workspace !== undefined) {
    const archive = snapshot();
    if (!archive) throw new UserError(`--workspace: this attempt at trial ${detail.trial} left no snapshot.`);
    writeFileSync(options.workspace, archive);
  }
  printResult(options, detail, () => renderTrial(detail, options.full ?? false));
  return EXIT.ok;
}
