import { UserError } from '@evalfarm/shared';

/**
 * Gives the value of a variable that a test's file names, if the user passed one with --env. The host's environment is
 * never read, since the value goes into the store, Redis and a container.
 */
export type Variables = (name: string) => string | undefined;

export function missingVariable(place: string, name: string): UserError {
  return new UserError(`${place}: needs the variable ${name}. Pass --env ${name}, or --env ${name}=VALUE`);
}
