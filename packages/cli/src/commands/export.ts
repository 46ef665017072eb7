import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { exporterOf } from '@evalfarm/scheduler';
import { UserError } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions, ServerOptions } from '../options.ts';
import { openResults } from '../places.ts';
import { printResult } from '../view/text.ts';

interface Options extends CommonOptions, ServerOptions {
  format: string;
  out?: string;
}

export default async function exportRun(id: string | undefined, options: Options): Promise<number> {
  const { format, out } = options;
  exporterOf(format);
  if (options.json && out === undefined)
    throw new UserError('--json prints one JSON value, which an export is not. Add --out, or drop --json.');
  using place = openResults(options);
  const run = await place.results.run(id);
  const text = await place.results.export(run.id, format);
  if (out === undefined) {
    await pipeline(text, process.stdout, { end: false }).catch((error) => {
      if (error.code !== 'EPIPE') throw error;
    });
  } else {
    await pipeline(text, createWriteStream(out));
    printResult(options, { run: run.id, format, out }, () => `Wrote run ${run.id} to ${out}`);
  }
  return EXIT.ok;
}
