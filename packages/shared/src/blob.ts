import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gunzipSync, gzip, gzipSync } from 'node:zlib';

/** A blob is gzipped bytes, named by their SHA-256. */
export type BlobHash = string;

export function hashOf(bytes: Buffer | string): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export const compress: (bytes: Buffer | string) => Promise<Buffer> = promisify(gzip);
export const decompress: (bytes: Buffer) => Promise<Buffer> = promisify(gunzip);

export function blobJson(blob: Uint8Array): unknown {
  return JSON.parse(gunzipSync(blob).toString());
}

/** Collects the blobs of a plan or a result, without duplicates. */
export class BlobSet extends Map<BlobHash, Buffer> {
  get bytes(): number {
    return [...this.values()].reduce((sum, blob) => sum + blob.length, 0);
  }

  add(compressed: Buffer): BlobHash {
    const hash = hashOf(compressed);
    this.set(hash, compressed);
    return hash;
  }

  addText(text: string): BlobHash {
    return this.add(gzipSync(text));
  }
}
