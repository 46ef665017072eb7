import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { EXPORTERS, findRun, Store } from '@evalfarm/scheduler';
import { UserError, unknownName } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions } from '../options.ts';
import { printResult } from '../view/text.ts';

interface Options extends CommonOptions {
  format: string;
  out?: string;
}

export default async function exportRun(id: string | undefined, options: Options): Promise<number> {
  const { format, out } = options;
  const exporter = EXPORTERS.get(format);
  if (!exporter) throw unknownName('format', format, EXPORTERS.keys());
  if (options.json && out === undefined)
    throw new UserError('--json prints one JSON value, which an export is not. Add --out, or drop --json.');
  using store = Store.open(options.store);
  const run = findRun(store, id);
  if (out === undefined) {
    await pipeline(exporter(store, run), process.stdout, { end: false }).catch((error) => {
      if (error.code !== 'EPIPE') throw error;
    });
  } else {
    await pipeline(exporter(store, run), createWriteStream(out));
    printResult(options, { run: run.id, format, out }, () => `Wrote run ${run.id} to ${out}`);
  }
  return EXIT.ok;
}
