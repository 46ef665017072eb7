import { type ImportReport, importResults, Store } from '@evalfarm/scheduler';
import { plural } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions } from '../options.ts';
import { printResult } from '../view/text.ts';

export default async function importPath(path: string, options: CommonOptions): Promise<number> {
  using store = Store.create(options.store);
  printResult(options, await importResults(store, path), render);
  return EXIT.ok;
}

function render({ runs, skipped, trials, passed, errors, models, tests }: ImportReport): string {
  const name = (ids: string[]): string => (ids.length === 1 ? `run ${ids[0]}` : plural(ids.length, 'run'));
  const counts = `${plural(trials, 'trial')} of ${plural(models, 'model')} on ${plural(tests, 'test')}`;
  return [
    runs.length > 0 && `Imported ${name(runs)}: ${counts}, with ${passed} passed and ${plural(errors, 'error')}.`,
    skipped.length > 0 && `The store already has ${name(skipped)}, and nothing was added for that.`,
  ]
    .filter(Boolean)
    .join('\n');
}
