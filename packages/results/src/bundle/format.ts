// A bundle is whole runs in one file: a gzipped tar with these entries, in this order.
//
//   evalfarm-bundle.json   { format }: the format of the store that the rows are from
//   blobs/SHA256           a blob, before the first row that refers to it
//   rows/N-TABLE.json      a list of rows of that table
//   end.json               { sha256 }: of all the JSON entries before it
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { constants, gunzipSync } from 'node:zlib';

export const BUNDLE_ENDING = '.evalfarm';
export const FIRST_ENTRY = 'evalfarm-bundle.json';
export const LAST_ENTRY = 'end.json';

const SNIFFED_BYTES = 1024;

/** Goes by the file's start as well as by its ending, since mail and chat programs rename files. */
export function isBundle(path: string): boolean {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  if (path.toLowerCase().endsWith(BUNDLE_ENDING)) return true;
  const [file, start] = [openSync(path, 'r'), Buffer.alloc(SNIFFED_BYTES)];
  try {
    const read = start.subarray(0, readSync(file, start));
    return gunzipSync(read, { finishFlush: constants.Z_SYNC_FLUSH }).toString('latin1').startsWith(`${FIRST_ENTRY}\0`);
  } catch {
    return false;
  } finally {
    closeSync(file);
  }
}
