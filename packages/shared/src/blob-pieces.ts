// A run whose blobs do not fit into Redis is streamed: a worker asks for a blob piece by piece, and the scheduler
// answers each request from the store.
import type { BlobHash } from './blob.ts';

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
