import { EXIT } from '@evalfarm/api/defaults';
import { explainError } from '@evalfarm/shared';
import { printMessage } from './text.ts';

/** Prints an error, and returns the exit code. Only a bug in evalfarm gets a stack. */
export function reportFailure(error: unknown): number {
  printMessage(`error: ${explainError(error) ?? `evalfarm failed unexpectedly.\n${(error as Error).stack ?? error}`}`);
  return EXIT.badInput;
}
