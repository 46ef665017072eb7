import { realpathSync } from 'node:fs';
import { BlobSet, UserError, unknownName } from '@evalfarm/shared';
import picomatch from 'picomatch';
import type { LoadedTest } from './compile.ts';
import { findSuiteFiles } from './find.ts';
import { FORMATS } from './formats/index.ts';

export interface LoadedSuites {
  tests: LoadedTest[];
  blobs: BlobSet;
  from?: { names: string[]; cwd: string };
}

/** Loads suites by name or path. Throws if any of them is invalid. */
export async function loadSuites(suites: string[], cwd: string): Promise<LoadedSuites> {
  const files = new Map(
    suites.flatMap((suite) => findSuiteFiles(suite, cwd)).map((file) => [realpathSync(file), file]),
  );
  const blobs = new BlobSet();
  const byName = new Map<string, LoadedTest>();
  for (const file of files.values()) {
    const format = FORMATS.find((candidate) => candidate.file.test(file));
    if (!format)
      throw new UserError(
        `${file} is not a kind of suite that evalfarm reads. Known: .ts, .yaml, .json, .jsonl, .csv, .tsv, and a Harbor task's folder.`,
      );
    for await (const listed of format.list(file)) {
      const test = await listed.compile(blobs);
      const duplicate = byName.get(test.spec.name);
      if (duplicate)
        throw new UserError(
          `Two tests are named "${test.spec.name}". Rename one:\n  ${duplicate.place}\n  ${test.place}`,
        );
      byName.set(test.spec.name, test);
    }
  }
  return { tests: [...byName.values()], blobs, from: { names: suites, cwd } };
}

/** Keeps the tests that match any of the globs and have any of the tags. An empty list does not filter. */
export function selectTests(
  tests: LoadedTest[],
  { tests: globs = [], tags = [] }: { tests?: string[]; tags?: string[] },
): LoadedTest[] {
  const names = tests.map(({ spec }) => spec.name);
  const matchers = globs.map((glob) => {
    // A name is not a path, so "*" crosses "/" too.
    const isMatch = glob ? picomatch(glob, { bash: true, dot: true }) : () => false;
    const matches = (name: string): boolean => name === glob || isMatch(name);
    if (!names.some(matches)) throw unknownName('test', glob, names);
    return matches;
  });
  const known = tests.flatMap((test) => test.tags);
  const unknown = tags.find((tag) => !known.includes(tag));
  if (unknown !== undefined) throw unknownName('tag', unknown, known);

  const selected = tests
    .filter(({ spec }) => globs.length === 0 || matchers.some((matches) => matches(spec.name)))
    .filter((test) => tags.length === 0 || tags.some((tag) => test.tags.includes(tag)));
  if (selected.length === 0)
    throw new UserError(`No test matches both --test ${globs.join(', ')} and --tag ${tags.join(', ')}.`);
  return selected;
}
