import type { ErrorKind, Outcome } from './result.ts';
import { messageOf } from './text.ts';

/** What the message of an error says, after its subject, if an image or an agent could not be pulled, built or installed. */
export const NOT_PREPARED = 'could not be prepared';

/** A failure that is not the agent's. It makes the attempt an `error`, outside the score. */
export class Fault extends Error {
  constructor(
    readonly kind: ErrorKind,
    message: string,
    readonly retryable: boolean,
  ) {
    super(message);
  }
}

/** Ends an attempt for a reason outside the trial, such as a stopped run. The trial gets no score and stays pending. */
export class CutOff extends Fault {
  constructor(reason: string) {
    super('worker', reason, false);
  }
}

/** Returns a Fault unchanged, and wraps any other error in a retryable Fault. */
export function asFault(error: unknown, kind: ErrorKind, what: string): Fault {
  return error instanceof Fault ? error : new Fault(kind, `${what}: ${messageOf(error)}`, true);
}

export function outcomeOf(error: unknown, wasStarted: boolean): Outcome {
  if (error instanceof CutOff) return { status: 'cut-off', wasStarted, reason: error.message };
  const { kind, retryable } = error instanceof Fault ? error : { kind: 'worker' as const, retryable: true };
  return { status: 'error', kind, retryable, message: messageOf(error) };
}
