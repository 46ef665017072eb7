import type { ErrorKind } from '@evalfarm/shared';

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
