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

// A run whose blobs do not fit into Redis is streamed: a worker asks for a blob piece by piece, and the scheduler
// answers each request from the store.

export interface PieceRequest {
  /** Tells this download from others of the same blob, so that its worker may delete each piece once it has it. */
  download: string;
  hash: BlobHash;
  offset: number;
}

const SIZE_BYTES = 6;

export function pieceName({ download, hash, offset }: PieceRequest): string {
  return `${download}:${hash}:${offset}`;
}

export function parsePieceName(name: string): PieceRequest {
  const [download = '', hash = '', offset] = name.split(':');
  return { download, hash, offset: Number(offset) || 0 };
}

/** A piece starts with the size of its whole blob, which is 0 if the store has no such blob. */
export function encodePiece(blob: Buffer, offset: number, maxBytes: number): Buffer {
  const size = Buffer.alloc(SIZE_BYTES);
  size.writeUIntBE(blob.length, 0, SIZE_BYTES);
  return Buffer.concat([size, blob.subarray(offset, offset + maxBytes)]);
}

export function decodePiece(piece: Buffer): { blobBytes: number; bytes: Buffer } {
  return { blobBytes: piece.readUIntBE(0, SIZE_BYTES), bytes: piece.subarray(SIZE_BYTES) };
}
