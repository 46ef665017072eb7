const OUTPUT_HEADER_BYTES = 8;
const STDERR = 2;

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

/**
 * Reads what the engine sends of a process's output. Without a terminal, stdout and stderr come in frames. dockerode's
 * reader of those has no back-pressure, and recurses, and so fails on many short writes.
 */
export async function* outputChunks(
  chunks: AsyncIterable<Buffer> | Buffer[],
  hasTerminal = false,
): AsyncGenerator<{ isStderr: boolean; bytes: Buffer }> {
  if (hasTerminal) for await (const bytes of chunks) yield { isStderr: false, bytes };
  else
    for await (const { header, body } of splitFrames(chunks, OUTPUT_HEADER_BYTES))
      yield { isStderr: header[0] === STDERR, bytes: body };
}
