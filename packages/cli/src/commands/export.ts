import { createWriteStream, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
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
  traces?: boolean;
}

export default async function exportRun(id: string | undefined, options: Options): Promise<number> {
  const { format, out, traces } = options;
  exporterOf(format);
  if (options.json && out === undefined)
    throw new UserError('--json prints one JSON value, which an export is not. Add --out, or drop --json.');
  if (traces && format !== 'html')
    throw new UserError('--traces is for --format html. The format atif always has them.');
  using place = openResults(options);
  const run = await place.results.run(id);
  const text = await place.results.export(run.id, format, { traces });
  if (out === undefined) {
    await pipeline(text, process.stdout, { end: false }).catch((error) => {
      if (error.code !== 'EPIPE') throw error;
    });
  } else {
    const isFolder = format === 'atif' && !/\.jsonl$/i.test(out);
    await (isFolder ? writeTrajectories(Readable.from(text), out) : pipeline(text, createWriteStream(out)));
    printResult(options, { run: run.id, format, out }, () => `Wrote run ${run.id} to ${out}`);
  }
  return EXIT.ok;
}

/** ATIF's readers take one trajectory a file. */
async function writeTrajectories(lines: Readable, folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  for await (const line of createInterface(lines))
    writeFileSync(join(folder, `${basename(JSON.parse(line).session_id)}.json`), `${line}\n`);
}
