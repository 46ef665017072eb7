import { createHash } from 'node:crypto';
import { MiB, packAsStream, UserError } from '@evalfarm/shared';
import { sweepOf } from '../store/lineage.ts';
import { MIGRATIONS } from '../store/migrations.ts';
import { openSnapshot, type Row, rowPages } from '../store/run-rows.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { FIRST_ENTRY, LAST_ENTRY } from './format.ts';

const ENTRY_CHARS = 4 * MiB;

/** A run as it is at one moment, even if it is going on. A regrade comes with the runs of its sweep that came before it. */
export async function* bundle(store: Store, { id }: Run): AsyncGenerator<Uint8Array> {
  using snapshot = openSnapshot(store);
  const runs = sweepOf(snapshot, id)?.runs;
  if (!runs) throw new UserError(`Run ${id} has been deleted.`);
  yield* bundleOf(snapshot, runs.slice(0, runs.indexOf(id) + 1));
}

/** The store must not change meanwhile. */
export function bundleOf(store: Store, runs: string[]): AsyncIterable<Uint8Array> {
  return packAsStream(entriesOf(store, runs));
}

function* entriesOf(store: Store, runs: string[]): Generator<[name: string, content: Buffer]> {
  const digest = createHash('sha256');
  const hashed = (name: string, json: string): [string, Buffer] => {
    digest.update(json);
    return [name, Buffer.from(json)];
  };
  yield hashed(FIRST_ENTRY, JSON.stringify({ format: MIGRATIONS.length }));
  const sent = new Set<string>();
  let count = 0;
  for (const run of runs) {
    for (const { table, rows, blobs } of rowPages(store, run)) {
      for (const hash of blobs) {
        const bytes = sent.has(hash) ? undefined : store.blob(hash);
        sent.add(hash);
        if (bytes) yield [`blobs/${hash}`, bytes];
      }
      for (const json of listsOf(rows)) yield hashed(`rows/${++count}-${table}.json`, json);
    }
  }
  yield [LAST_ENTRY, Buffer.from(JSON.stringify({ sha256: digest.digest('hex') }))];
}

/** One result may be megabytes long, so a page of rows may need several entries. */
function* listsOf(rows: Row[]): Generator<string> {
  let list = '';
  for (const row of rows) {
    list += (list ? ',\n' : '[') + JSON.stringify(row);
    if (list.length < ENTRY_CHARS) continue;
    yield `${list}]`;
    list = '';
  }
  if (list) yield `${list}]`;
}
