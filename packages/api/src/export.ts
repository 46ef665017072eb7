import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { exporterOf, formatOfFile, type Results } from '@evalfarm/results';
import { UserError } from '@evalfarm/shared';
import { checkOptions } from './check-options.ts';
import { DEFAULT_EXPORT_FORMAT } from './defaults.ts';
import { predictionWarnings, writePredictions } from './export-predictions.ts';
import { openResults } from './open-results.ts';
import { pathIn, type RunSelection, type SourceOptions } from './options.ts';
import { replaceFile } from './replace-file.ts';

export interface ExportRunOptions extends SourceOptions, RunSelection {
  /** A file, or a stream, which is left open. For atif and swebench, a path that does not end in .jsonl is a folder. */
  out: string | NodeJS.WritableStream;
  /** Default: what the ending of `out` asks for, or else "jsonl". */
  format?: string;
  /** For html: also include each trial's checks and conversation. */
  traces?: boolean;
  /** Gets warnings about what the export holds. */
  onMessage?(message: string): void;
  /** Stops the export, and leaves a file that was at `out` as it was. */
  signal?: AbortSignal;
}

const BUNDLE_WARNING =
  "The bundle holds the tests' hidden files and reference solutions, the agents' settings, and any values of --env.";

export async function exportRun(options: ExportRunOptions): Promise<{ run: string; format: string }> {
  checkOptions('exportRun', options);
  const { out, traces, signal } = options;
  const format = options.format ?? (typeof out === 'string' ? formatOfFile(out) : undefined) ?? DEFAULT_EXPORT_FORMAT;
  // An unknown format is refused before the store is opened.
  exporterOf(format);
  if (!out) throw new UserError('--out: expected the path of a file.');
  if (traces && format !== 'html')
    throw new UserError('--traces is for --format html. The format atif always has them.');
  if (format === 'swebench' && typeof out === 'string' && /\.json(l)?$/i.test(out) && !out.endsWith('.jsonl'))
    throw new UserError('--out: the official grader reads these predictions only from a file that ends in .jsonl.');
  if (format === 'bundle' && (out as { isTTY?: boolean }).isTTY)
    throw new UserError('A bundle is not text. Add --out NAME.evalfarm.');
  using results = openResults(options);
  const run = await results.run(options.run);
  const text = (): ReturnType<Results['export']> => results.export(run.id, format, { traces });
  if (typeof out !== 'string') await pipeline(await text(), out, { end: false, signal });
  else if (format === 'atif' && !/\.jsonl$/i.test(out))
    await writeTrajectories(Readable.from(await text()), pathIn(options, out), signal);
  else if (format === 'swebench' && !out.endsWith('.jsonl'))
    await writePredictions(results, run, pathIn(options, out), signal);
  else await replaceFile(pathIn(options, out), await text(), signal);
  if (format === 'swebench') for (const warning of await predictionWarnings(results, run)) options.onMessage?.(warning);
  if (format === 'bundle') options.onMessage?.(BUNDLE_WARNING);
  return { run: run.id, format };
}

/** Tools that read ATIF expect one trajectory in each file. */
async function writeTrajectories(lines: Readable, folder: string, signal?: AbortSignal): Promise<void> {
  mkdirSync(folder, { recursive: true });
  for await (const line of createInterface(lines))
    await replaceFile(join(folder, `${basename(JSON.parse(line).session_id)}.json`), [`${line}\n`], signal);
}
