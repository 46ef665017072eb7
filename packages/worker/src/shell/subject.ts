import type { AttemptResult, Limits, TestSpec } from '@evalfarm/shared';
import type { RunBlobs } from '../trial/blobs.ts';

/** What a shell is opened on. */
export interface ShellSubject {
  /** For messages, such as "Trial 20261231-1.3". */
  name: string;
  test: TestSpec;
  limits: Limits;
  blobs: RunBlobs;
  /** The step whose snapshot, hidden files and checks are used. */
  stepIndex: number;
  /** The id of the image that the trial had. */
  image?: string;
  /** The agent's stored work. Without it, the shell opens the test's starting state. */
  work?: Pick<AttemptResult, 'snapshots' | 'start' | 'snapshotTooLarge' | 'collected' | 'trace'>;
  /** Adds the hidden files, and takes the checks' user, variables and hosts. */
  hidden: boolean;
  /** Why the test's check code may not run on this machine, if it may not. */
  whyNoChecks?: string;
}
