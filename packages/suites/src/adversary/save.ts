// Saves an adversary's solution as a wrong solution of its test.
import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hashOf, packFiles, UserError } from '@evalfarm/shared';
import { textOf } from '@evalfarm/shared/workspace';
import type { LoadedTest } from '../compile.ts';
import { writeFiles } from '../files.ts';
import { testFolderOf } from '../formats/format.ts';
import type { SolutionStep } from '../solutions.ts';
import { solutionFolder } from './task.ts';

/** Returns the path. Its name comes from the content, so nothing else is ever overwritten. */
export async function saveSolution({ file }: LoadedTest, steps: SolutionStep[]): Promise<string> {
  if (!file) throw new UserError("the test's format has no wrong solutions");
  const files = solutionFolder(steps);
  const name = `adversary-${hashOf(await packFiles(files)).slice(0, 8)}`;
  const folder = testFolderOf(file);
  const path = folder ? join(folder, 'solutions', 'wrong', name) : join(dirname(file), `${name}.json`);
  if (existsSync(path)) return path;
  if (folder) writeFiles(path, files);
  else writeFileSync(path, `${JSON.stringify(steps.map(inlineAction), null, 2)}\n`);
  return path;
}

function inlineAction({ files, run }: SolutionStep): object {
  const texts = [...files].map(([path, entry]) => {
    const text = 'bytes' in entry ? textOf(entry) : undefined;
    if (text === undefined) throw new UserError(`${path} is not text, so the test must be a folder to hold it`);
    return [path, text];
  });
  return { files: Object.fromEntries(texts), run };
}
