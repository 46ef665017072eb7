import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import {
  archiveEntries,
  contentOf,
  formatBytes,
  hashOf,
  MAX,
  messageOf,
  oneLine,
  parseInput,
  tryJson,
  UserError,
} from '@evalfarm/shared';
import * as z from 'zod';
import { MIGRATIONS } from '../store/migrations.ts';
import { allRunIds, brokenTrials, columnsOf, insertRows, RUN_TABLES } from '../store/run-rows.ts';
import { findRun } from '../store/runs.ts';
import { isStoreFailure, Store } from '../store/store.ts';
import { FIRST_ENTRY, LAST_ENTRY } from './format.ts';
import { ROW_SCHEMAS } from './row-schemas.ts';

const FIRST_FORMAT_WITH_BUNDLES = 7;

const headerSchema = z.object({ format: z.int().min(FIRST_FORMAT_WITH_BUNDLES) });
const endSchema = z.object({ sha256: z.string() });
const rowsSchema = z.array(z.record(z.string(), z.union([z.string(), z.number(), z.null()]))).min(1);

/** A bundle that may be whole, but that this program does not take. */
class Refused extends UserError {}

/**
 * Reads and checks a whole bundle, and returns it as a temporary store in today's format. `name` is for messages, and
 * `maxBytes` limits its unpacked size.
 */
export async function readBundle(source: Readable, name: string, maxBytes = Number.POSITIVE_INFINITY): Promise<Store> {
  const reader = new BundleReader();
  try {
    let bytes = 0;
    for await (const entry of archiveEntries(source)) {
      const { name: path, size } = entry.header;
      bytes += size;
      if (bytes > maxBytes) throw new Refused(`unpacked, it is over ${formatBytes(maxBytes)}`);
      if (size > MAX.bundleEntryBytes) throw new Error(`${path} is over ${formatBytes(MAX.bundleEntryBytes)}`);
      reader.add(path, await contentOf(entry));
      await setImmediate();
    }
    return await reader.finish();
  } catch (error) {
    reader.discard();
    throw new UserError(`${name} was not imported: ${causeOf(error)}`);
  }
}

function causeOf(error: unknown): string {
  const message = oneLine(messageOf(error), 600);
  if (error instanceof Refused) return `${message}.`;
  if (isStoreFailure(error) && /FULL|IOERR|CANTOPEN/.test(String((error as { code?: string }).code)))
    return `it cannot be kept in a temporary file (${message}). Set TMPDIR to a folder with room for it.`;
  return `it is damaged, cut short, or no bundle of evalfarm (${message}). Export and copy it again.`;
}

class BundleReader {
  private store: Store | undefined;
  private readonly digest = createHash('sha256');
  private hasEnded = false;

  add(path: string, content: Buffer): void {
    const { store } = this;
    const json = (): unknown => tryJson(content.toString());
    if (this.hasEnded) throw new Error(`${path} comes after ${LAST_ENTRY}`);
    if (!store) {
      if (path !== FIRST_ENTRY) throw new Error(`it starts with ${path}`);
      this.store = storeOfFormat(parseInput(headerSchema, json(), path).format);
      this.digest.update(content);
    } else if (path === LAST_ENTRY) {
      if (parseInput(endSchema, json(), path).sha256 !== this.digest.digest('hex'))
        throw new Error(`its rows do not have the SHA-256 that ${LAST_ENTRY} gives`);
      this.hasEnded = true;
    } else if (path.startsWith('blobs/')) {
      const hash = hashOf(content);
      if (path !== `blobs/${hash}`) throw new Error(`${path} does not have the SHA-256 that names it`);
      store.putBlobs([[hash, content]]);
    } else {
      addRows(store, path, json());
      this.digest.update(content);
    }
  }

  async finish(): Promise<Store> {
    const { store } = this;
    if (!store || !this.hasEnded) throw new Error(`it has no ${LAST_ENTRY}`);
    store.upgrade();
    const runs = allRunIds(store);
    if (runs.length === 0) throw new Error('it holds no run');
    for (const run of runs) {
      if (findRun(store, run).targets.length === 0) throw new Error(`run ${run} has no target`);
      for (const broken of brokenTrials(store, run)) {
        if (broken) throw new Error(`trial ${broken} lacks its test, its target or its result`);
        await setImmediate();
      }
    }
    return store;
  }

  discard(): void {
    this.store?.[Symbol.dispose]();
  }
}

function storeOfFormat(format: number): Store {
  if (format <= MIGRATIONS.length) return Store.temporary(format);
  throw new Refused(
    `it has format ${format}, and this evalfarm knows formats up to ${MIGRATIONS.length}. Upgrade evalfarm`,
  );
}

function addRows(store: Store, path: string, json: unknown): void {
  const table = RUN_TABLES.find((one) => path.startsWith('rows/') && path.endsWith(`-${one}.json`));
  if (!table) throw new Error(`it holds an unknown entry, ${path}`);
  const rows = parseInput(rowsSchema, json, path);
  parseInput(z.array(ROW_SCHEMAS[table]), rows, path);
  const known = columnsOf(store, table);
  const unknown = Object.keys(rows[0] ?? {}).find((column) => !known.includes(column));
  if (unknown !== undefined) throw new Error(`${path} has an unknown column, ${unknown}`);
  store.transaction(() => insertRows(store, table, rows));
}
