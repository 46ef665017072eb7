import { createReadStream, statSync } from 'node:fs';
import { basename } from 'node:path';
import {
  allRunIds,
  bundleOf,
  type ImportReport,
  importBundle,
  importResults as importIntoStore,
  isBundle,
  readBundle,
  Store,
} from '@evalfarm/results';
import { SchedulerClient } from '@evalfarm/scheduler';
import { formatBytes, MAX, UserError } from '@evalfarm/shared';
import { checkOptions, checkText } from './check-options.ts';
import { pathIn, type SourceOptions, storeFolderOf } from './options.ts';

/** Adds results to a store from a bundle, an evalfarm JSON Lines export, a CSV file, or gptme's eval_results folder. */
export async function importResults(path: string, options: SourceOptions = {}): Promise<ImportReport> {
  checkText('importResults', { path });
  checkOptions('importResults', options);
  const { server, token } = options;
  const file = pathIn(options, path);
  if (server) return await sendToServer(new SchedulerClient(server, token), file);
  using bundle = isBundle(file) ? await readBundle(createReadStream(file), file) : undefined;
  using store = Store.create(storeFolderOf(options));
  return await (bundle ? importBundle(store, bundle, basename(file)) : importIntoStore(store, file));
}

/** A scheduler takes only bundles, which it can read piece by piece. Any other file is read here, and sent as one. */
async function sendToServer(client: SchedulerClient, file: string): Promise<ImportReport> {
  // A server that refuses an upload may hang up before it has said why, so a small request goes first.
  await client.runs({ limit: 1 });
  if (isBundle(file)) {
    if (statSync(file).size > MAX.importBytes)
      throw new UserError(
        `${file} is over ${formatBytes(MAX.importBytes)}, which is the most that a scheduler takes. Import it on the scheduler's machine.`,
      );
    return await client.import(createReadStream(file), basename(file));
  }
  using store = Store.temporary();
  const { ignoredColumns } = await importIntoStore(store, file);
  return { ...(await client.import(bundleOf(store, allRunIds(store)), basename(file))), ignoredColumns };
}
