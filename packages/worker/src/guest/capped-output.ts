import { StringDecoder } from 'node:string_decoder';

/** Keeps the start and the end of a stream, in bounded memory. */
export class CappedOutput {
  private readonly head: Buffer[] = [];
  private tail: Buffer[] = [];
  private tailBytes = 0;
  private totalBytes = 0;
  private readonly half: number;

  constructor(maxBytes: number) {
    this.half = Math.floor(maxBytes / 2);
  }

  add(chunk: Buffer): void {
    const room = Math.max(0, this.half - this.totalBytes);
    this.totalBytes += chunk.length;
    if (room > 0) this.head.push(chunk.subarray(0, room));
    if (chunk.length <= room) return;
    this.tail.push(chunk.subarray(room));
    this.tailBytes += chunk.length - room;
    if (this.tailBytes > 4 * this.half) {
      this.tail = [Buffer.concat(this.tail).subarray(-this.half)];
      this.tailBytes = this.half;
    }
  }

  /** Invalid bytes become U+FFFD. The cut never falls inside a character. */
  text(): string {
    const cutBytes = this.totalBytes - 2 * this.half;
    if (cutBytes <= 0) return Buffer.concat([...this.head, ...this.tail]).toString();
    const head = new StringDecoder().write(Buffer.concat(this.head));
    const tail = Buffer.concat(this.tail).subarray(-this.half);
    const firstWhole = tail.subarray(0, 4).findIndex((byte) => (byte & 0xc0) !== 0x80);
    return `${head}\n[… ${cutBytes} bytes cut …]\n${tail.subarray(Math.max(0, firstWhole)).toString()}`;
  }
}
