// The workspace as the reference solution leaves it, for checks that use it as their oracle.
import { isUtf8 } from 'node:buffer';
import { type FileSet, MiB, REFERENCE, UserError } from '@evalfarm/shared';
import { overlay } from './files.ts';
import type { SolutionStep } from './solutions.ts';

const OTHERWISE = 'Otherwise, make the oracle a function in a TypeScript suite.';

/** The text files after the step at `stepIndex`. */
export function referenceFiles(
  solutions: { name: string; steps: SolutionStep[] }[],
  stepIndex: number,
  { starting, hidden }: Record<'starting' | 'hidden', FileSet>,
  place: string,
): Record<string, string> {
  const steps = solutions.find(({ name }) => name === REFERENCE)?.steps.slice(0, stepIndex + 1);
  if (!steps || steps.some(({ run }) => run))
    throw new UserError(
      `${place}: a check compares with the reference, so that must exist and be only files, with no script. ${OTHERWISE}`,
    );
  const texts = [...overlay(starting, ...steps.map(({ files }) => files), hidden)].flatMap(([path, entry]) =>
    'bytes' in entry && isUtf8(entry.bytes) && !entry.bytes.includes(0) ? [[path, entry.bytes] as const] : [],
  );
  if (texts.reduce((sum, [, bytes]) => sum + bytes.length, 0) > MiB)
    throw new UserError(
      `${place}: a check compares with the reference, so its workspace may have at most 1 MiB of text. ${OTHERWISE}`,
    );
  return Object.fromEntries(texts.map(([path, bytes]) => [path, bytes.toString()]));
}
