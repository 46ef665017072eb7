import { randomUUID } from 'node:crypto';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { Fault, MiB, messageOf, TooLarge } from '@evalfarm/shared';

const MAX_IN_MEMORY_BYTES = 8 * MiB;
const CHUNK_BYTES = MiB;

/** A temporary file that is unlinked at once, so that a crash leaves nothing. */
export async function openUnlinkedFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `evalfarm-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  await rm(path, { force: true });
  return file;
}

/** Bytes that are read more than once: in memory if they are few, and otherwise in a temporary file. */
export class Spool implements Disposable {
  size = 0;
  private chunks: Buffer[] = [];
  private file: FileHandle | undefined;

  static of(bytes: Buffer): Spool {
    return Object.assign(new Spool(), { size: bytes.length, chunks: [bytes] });
  }

  /** Throws TooLarge past `maxBytes`, and a Fault if the worker's disk fails. */
  static async from(source: AsyncIterable<Buffer>, maxBytes: number): Promise<Spool> {
    const spool = new Spool();
    try {
      for await (const chunk of source) {
        spool.size += chunk.length;
        if (spool.size > maxBytes) throw new TooLarge(`more than ${maxBytes} bytes`);
        spool.chunks.push(chunk);
        if (spool.size > MAX_IN_MEMORY_BYTES) await spool.moveToDisk();
      }
      return spool;
    } catch (error) {
      spool[Symbol.dispose]();
      throw error;
    }
  }

  stream(): Readable {
    return Readable.from(this.read());
  }

  async bytes(): Promise<Buffer> {
    return Buffer.concat(this.file ? await this.stream().toArray() : this.chunks);
  }

  [Symbol.dispose](): void {
    this.file?.close().catch(() => {});
  }

  private async *read(): AsyncGenerator<Buffer> {
    if (!this.file) return yield* this.chunks;
    for (let position = 0; position < this.size; position += CHUNK_BYTES)
      yield await this.readFile(position, Math.min(CHUNK_BYTES, this.size - position));
  }

  private async readFile(position: number, size: number): Promise<Buffer> {
    return (await (this.file as FileHandle).read(Buffer.allocUnsafe(size), 0, size, position)).buffer;
  }

  private async moveToDisk(): Promise<void> {
    try {
      this.file ??= await openUnlinkedFile();
      await this.file.appendFile(Buffer.concat(this.chunks.splice(0)));
    } catch (error) {
      throw new Fault('worker', `a snapshot could not be written to ${tmpdir()}: ${messageOf(error)}`, true);
    }
  }
}
