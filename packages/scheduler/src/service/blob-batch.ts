// The body of POST /blobs: each blob follows its length, as 4 bytes in network order.
import { UserError } from '@evalfarm/shared';

const LENGTH_BYTES = 4;

export function joinBlobs(blobs: Buffer[]): Buffer {
  return Buffer.concat(
    blobs.flatMap((blob) => {
      const length = Buffer.alloc(LENGTH_BYTES);
      length.writeUInt32BE(blob.length);
      return [length, blob];
    }),
  );
}

export function splitBlobs(body: Buffer): Buffer[] {
  const blobs: Buffer[] = [];
  for (let start = LENGTH_BYTES; start < body.length + LENGTH_BYTES; ) {
    const end = start > body.length ? start : start + body.readUInt32BE(start - LENGTH_BYTES);
    if (end === start || end > body.length)
      throw new UserError('The request is not a list of blobs with their lengths.');
    blobs.push(body.subarray(start, end));
    start = end + LENGTH_BYTES;
  }
  return blobs;
}
