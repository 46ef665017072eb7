import { BlobSet, UserError, unknownName } from '@evalfarm/shared';
import picomatch from 'picomatch';
import type { LoadedTest } from './compile.ts';
import { selectTests as select } from './select.ts';

export interface LoadedSuites {
  tests: LoadedTest[];
  blobs: BlobSet;
  from?: { names: string[]; cwd: string };
}

/** Loads every test with its files into memory, which is only for suites that are known to be small. */
export async function loadSuites(suites: string[], cwd: string): Promise<LoadedSuites> {
  const { from, compile } = await select(suites, cwd);
  const loaded = { tests: [] as LoadedTest[], blobs: new BlobSet(), from };
  for await (const { test, blobs } of compile()) {
    loaded.tests.push(test);
    for (const [hash, bytes] of blobs) loaded.blobs.set(hash, bytes);
  }
  return loaded;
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
