/** Splits a stream into frames whose header ends with the length of their body, in four bytes. */
export async function* splitFrames(
  chunks: AsyncIterable<Buffer> | Buffer[],
  headerBytes: number,
): AsyncGenerator<{ header: Buffer; body: Buffer }> {
  let rest = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= headerBytes) {
      const end = headerBytes + rest.readUInt32BE(headerBytes - 4);
      if (rest.length < end) break;
      yield { header: rest.subarray(0, headerBytes), body: rest.subarray(headerBytes, end) };
      rest = rest.subarray(end);
    }
  }
}
