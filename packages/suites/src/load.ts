import { BlobSet } from '@evalfarm/shared';
import type { LoadedTest } from './compile.ts';
import { selectTests } from './select.ts';

export interface LoadedSuites {
  tests: LoadedTest[];
  blobs: BlobSet;
  from?: { names: string[]; cwd: string };
}

/** Loads every test with its files into memory, which is only for suites that are known to be small. */
export async function loadSuites(suites: string[], cwd: string): Promise<LoadedSuites> {
  const { from, compile } = await selectTests(suites, cwd);
  const loaded = { tests: [] as LoadedTest[], blobs: new BlobSet(), from };
  for await (const { test, blobs } of compile()) {
    loaded.tests.push(test);
    for (const [hash, bytes] of blobs) loaded.blobs.set(hash, bytes);
  }
  return loaded;
}
