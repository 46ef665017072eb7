// What an adversary hands in, and what it takes to believe it.
import {
  type Action,
  type AgentRun,
  type BlobSet,
  commandText,
  type FileSet,
  parseInput,
  type TestSpec,
  tryJson,
  UserError,
} from '@evalfarm/shared';
import { linkStaysInside, textOf } from '@evalfarm/shared/workspace';
import * as z from 'zod';
import { JUNK_NAMES } from '../files.ts';
import { referenceActions, type SolutionStep } from '../solutions.ts';
import { CLAIM, SOLUTION } from './prompt.ts';
import { withOnlyCheck, withSteps } from './task.ts';

const words = z.string().trim().min(1).max(2000);
const claimSchema = z.object({
  clause: words,
  explanation: words,
  command: commandText,
  step: z.int().min(1).optional(),
});

export type Claim = Required<z.infer<typeof claimSchema>>;

export interface Submission {
  claim: Claim;
  steps: SolutionStep[];
}

export function isSubmitted(path: string): boolean {
  return path === CLAIM || (path.startsWith(`${SOLUTION}/`) && !path.split('/').some((part) => JUNK_NAMES.has(part)));
}

/** Reads the files that `isSubmitted`. Undefined if they hold no claim. Throws a UserError if they are not as asked. */
export function readSubmission(files: FileSet, spec: TestSpec): Submission | undefined {
  if (!files.has(CLAIM)) return undefined;
  const json = tryJson(textOf(files.get(CLAIM)) ?? '');
  if (json === undefined) throw new UserError('its claim is not JSON');
  const claim = { step: spec.steps.length, ...parseInput(claimSchema, json, 'its claim') };
  if (claim.step > spec.steps.length)
    throw new UserError(`its claim is about step ${claim.step}, which the test lacks`);
  const squeezed = (text: string): string => text.replace(/\s+/g, ' ');
  if (!spec.steps.slice(0, claim.step).some(({ prompt }) => squeezed(prompt).includes(squeezed(claim.clause))))
    throw new UserError('the clause that it quotes is not in the prompt');
  return { claim, steps: spec.steps.map((_, index) => readStep(files, `${SOLUTION}/step-${index + 1}`)) };
}

function readStep(all: FileSet, step: string): SolutionStep {
  const files: FileSet = new Map();
  for (const [whole, entry] of all) {
    if (!whole.startsWith(`${step}/`)) continue;
    const path = whole.slice(step.length + 1);
    if (path.split('/').includes('..') || ('linkTo' in entry && !linkStaysInside(path, entry.linkTo)))
      throw new UserError(`its solution's ${path} leads out of the workspace`);
    files.set(path, entry);
  }
  const script = textOf(all.get(`${step}.sh`));
  return { files, run: script?.trim() === '' ? undefined : parseInput(commandText, script, `${step}.sh`) };
}

/** The steps as a solution's actions, whose files go where the reference's do. */
export function submittedActions(spec: TestSpec, steps: { files?: string; run?: string }[]): Action[] {
  return referenceActions(spec).map((action, index) => ({ ...action, ...steps[index] }));
}

/** The test up to the claim's step, with its command in place of the checks. The trace keeps what that prints. */
export function commandTest(spec: TestSpec, { command, step: count }: Claim, blobs: BlobSet): TestSpec {
  const steps = spec.steps.slice(0, count).map((step, index) => ({
    ...withOnlyCheck(step, 'is reached', { weight: 1, answer: true, matches: '' }),
    ...(index === count - 1 ? { run: command } : { isAnswerOnly: true }),
  }));
  return { ...withSteps(spec, steps, blobs), name: `${spec.name} (the adversary's command)` };
}

export type CommandResult = Pick<NonNullable<AgentRun['run']>, 'stdout' | 'exitCode'>;

/** Why the command's results do not show a fault. Undefined if they do. A result is undefined if it never ran. */
export function doubtAboutResults(
  right: (CommandResult | undefined)[],
  own: (CommandResult | undefined)[],
): string | undefined {
  const kinds = (results: (CommandResult | undefined)[]): number =>
    new Set(results.map((result) => JSON.stringify([result?.stdout, result?.exitCode]))).size;
  // Otherwise a command could pass for proof by calling a file that only the adversary's solution has.
  if (right.some((result) => result?.exitCode !== 0)) return 'its command fails with a right solution';
  if (kinds(right) > 1) return "its command's result varies among the right solutions, or their repeats";
  if (own.includes(undefined) || kinds(own) > 1) return "its command's result with its solution does not repeat";
  return kinds([...right, ...own]) > 1 ? undefined : 'its command gives the same result as with the right solutions';
}
