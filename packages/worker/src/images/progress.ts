import { createInterface } from 'node:readline';
import { addAbortSignal, type Readable } from 'node:stream';
import { tryJson } from '@evalfarm/shared';

/** What the engine reports during a pull or a build. It reports a failure so too, and the stream still ends normally. */
export interface ProgressEvent {
  error?: string;
  /** A build's output. */
  stream?: string;
  /** The layer that `status` is about. */
  id?: string;
  status?: string;
  progressDetail?: { current?: number; total?: number };
}

/** Aborting `signal` closes the connection, which makes the engine stop the work. */
export async function* progressEvents(
  progress: NodeJS.ReadableStream,
  signal: AbortSignal,
): AsyncGenerator<ProgressEvent> {
  const stream = addAbortSignal(signal, progress as Readable);
  // The interface repeats the stream's errors, also after a caller has stopped reading.
  const lines = createInterface(stream).on('error', () => {});
  try {
    for await (const line of lines) {
      const event = tryJson(line) as (ProgressEvent & { errorDetail?: { message?: string } }) | undefined;
      // API 1.48 deprecates `error`.
      if (event) yield { ...event, error: event.errorDetail?.message || event.error };
    }
  } finally {
    stream.destroy();
  }
}
