import { type ClientHttp2Session, type ClientHttp2Stream, connect, type IncomingHttpHeaders } from 'node:http2';
import { type Duplex, PassThrough, pipeline, type Readable } from 'node:stream';
import { awakeNow, MAX, readCapped, tryJson } from '@evalfarm/shared';
import * as z from 'zod';
import { DETAILS_HEADER, HEARTBEAT_MS, MISSED_HEARTBEATS, WINDOW_BYTES } from '../guest/relay/protocol.ts';

/** The relay is working, but could not do what was asked, as when a file is missing or a port is closed. */
export class RelayError extends Error {
  constructor(
    message: string,
    readonly code?: string,
  ) {
    super(message);
  }
}

/** A heartbeat that takes longer than this to come back shows a stall. */
const STALL_MS = 1000;
const errorSchema = z.object({ message: z.string(), code: z.string().optional() });
// A reply can hold stdout and stderr, and JSON can take six bytes to escape one.
const REPLY_BYTES_PER_OUTPUT_BYTE = 13;

/** Talks to a container's relay. The agent may have taken it over, so every reply is capped and parsed. */
export class RelayClient {
  /** Set if this process was frozen for so long that the relay may have exited for lack of heartbeats. */
  private missedHeartbeats = false;
  /** Set once the relay has sent something that is not in the protocol. */
  isGarbled = false;
  private readonly stalls: { at: number; ms: number }[] = [];
  private readonly session: ClientHttp2Session;
  private readonly heartbeatTimer: NodeJS.Timeout;
  private lastHeartbeatAt = performance.now();

  constructor(private readonly stdio: Duplex) {
    this.session = connect('http://relay', {
      createConnection: () => stdio,
      settings: { initialWindowSize: WINDOW_BYTES, enablePush: false },
      maxSessionMemory: 512,
    });
    this.session.on('error', ({ code }) => {
      this.isGarbled ||= code === 'ERR_HTTP2_ERROR';
    });
    // This event comes a tick later, by which time a stopped trial may have closed the session.
    this.session.on('connect', () => this.session.destroyed || this.session.setLocalWindowSize(4 * WINDOW_BYTES));
    this.heartbeatTimer = setInterval(() => this.sendHeartbeat(), HEARTBEAT_MS).unref();
  }

  /** Sends a Buffer as it is, and any other body as JSON. */
  async call<Reply>(path: string, body: unknown, schema: z.ZodType<Reply>, outputBytes = 0): Promise<Reply> {
    const { reply } = await this.send(path, Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body)));
    return this.readJson(reply, schema, outputBytes);
  }

  async send(path: string, body: Buffer | Readable): Promise<{ reply: Readable; details: unknown }> {
    const stream = this.request(path);
    if (Buffer.isBuffer(body)) stream.end(body);
    // Unlike `pipeline`, `pipe` leaves the stream open when the relay refuses the body halfway, and says why.
    else body.on('error', (error) => stream.destroy(error)).pipe(stream);
    // Pipe it at once: Node 26 reports a premature close if a stream closes before anything reads it.
    const reply = pipeline(stream, new PassThrough(), () => {});
    return { reply, details: await this.detailsOf(stream, reply) };
  }

  /** Makes a request whose stream stays open in both directions. */
  async open(path: string): Promise<{ stream: ClientHttp2Stream; details: unknown }> {
    const stream = this.request(path);
    return { stream, details: await this.detailsOf(stream, stream) };
  }

  /** For how long, in the last `inLastMs`, the engine held up the connection. */
  stalledMs(inLastMs: number): number {
    const since = awakeNow() - inLastMs;
    return this.stalls.reduce((sum, { at, ms }) => sum + Math.max(0, Math.min(ms, at - since)), 0);
  }

  hasMissedHeartbeats(): boolean {
    const now = performance.now();
    if (now - this.lastHeartbeatAt > HEARTBEAT_MS * (MISSED_HEARTBEATS - 2)) this.missedHeartbeats = true;
    return this.missedHeartbeats;
  }

  close(): void {
    clearInterval(this.heartbeatTimer);
    this.session.destroy();
    this.stdio.destroy();
  }

  private request(path: string): ClientHttp2Stream {
    return this.session.request({ ':method': 'POST', ':path': path });
  }

  private async readJson<Reply>(reply: Readable, schema: z.ZodType<Reply>, outputBytes = 0): Promise<Reply> {
    const maxBytes = REPLY_BYTES_PER_OUTPUT_BYTE * Math.max(outputBytes, MAX.outputBytes);
    const parsed = schema.safeParse(tryJson((await readCapped(reply, maxBytes)).toString()));
    if (parsed.success) return parsed.data;
    this.isGarbled = true;
    throw parsed.error;
  }

  /** Waits for the reply's headers and returns the details in them. Throws a RelayError if the request failed. */
  private async detailsOf(stream: ClientHttp2Stream, reply: Readable): Promise<unknown> {
    const headers = await new Promise<IncomingHttpHeaders>((resolve, reject) => {
      stream.on('response', resolve).on('error', reject);
      stream.on('close', () => reject(new Error('the connection to the container closed')));
    });
    if (Number(headers[':status']) === 200) return tryJson(decodeURIComponent(String(headers[DETAILS_HEADER] ?? null)));
    const { message, code } = await this.readJson(reply, errorSchema);
    throw new RelayError(message, code);
  }

  private sendHeartbeat(): void {
    this.hasMissedHeartbeats();
    this.lastHeartbeatAt = performance.now();
    if (this.session.destroyed) return;
    const sentAt = awakeNow();
    this.session.ping((error) => {
      // Heartbeats that queue up behind one stall come back together, and must count it only once.
      const ms = awakeNow() - Math.max(sentAt, this.stalls.at(-1)?.at ?? 0);
      if (!error && ms > STALL_MS) this.stalls.push({ at: awakeNow(), ms });
    });
  }
}
