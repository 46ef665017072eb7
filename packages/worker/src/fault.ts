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

/** The attempt ends with no blame on the trial, which gets no score and stays pending. */
export class CutOff extends Fault {
  constructor(reason: string) {
    super('worker', reason, false);
  }
}
