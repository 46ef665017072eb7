import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { type BlobHash, BlobSet, bundlePath, parseInput, UserError } from '@evalfarm/shared';
import * as z from 'zod';
import { compileTest, type LoadedTest } from '../compile.ts';
import { suiteSchema, type TestInput } from '../schema.ts';
import type { Variables } from '../variables.ts';
import { withParsableChecks } from './check-names.ts';

/** What it takes to select a test. Its files are read, and most of its fields checked, only by `compile`. */
export interface ListedTest extends Pick<LoadedTest, 'suite' | 'place' | 'tags'> {
  name: string;
  /** Adds every blob that the test's spec names to `blobs`. */
  compile(blobs: BlobSet, variables: Variables): Promise<LoadedTest>;
}

/** Thrown by `compile` to have this one test left out, while the others run. */
export class TestCannotRun extends UserError {}

/** A file format for tests. */
export interface Format {
  /** Matches the files that this format can load. */
  file: RegExp;
  /** Matches the files that are picked up when a folder is searched for suites. */
  discoveredFile?: RegExp;
  /** Matches a file that makes its whole folder one test. */
  folderFile?: RegExp;
  /** Yields the file's tests one by one, so that a caller need not keep them all. */
  list(file: string): AsyncIterable<ListedTest>;
  /** Does at once the work that is cheaper for many files together, and returns a faster `list` for those files. */
  prepare?(files: string[]): Promise<Format['list']>;
}

/** A file's name without its extensions, for use as the name of a suite. */
export function stemOf(file: string): string {
  return basename(file).replace(/(\.eval)?\.\w+?(\.gz)?$/i, '');
}

/** Returns a function that adds a text to a set of blobs. It reads and compresses the text once, on first use. */
export function textBlob(read: () => string): (blobs: BlobSet) => BlobHash {
  const own = new BlobSet();
  let hash: BlobHash | undefined;
  return (blobs) => {
    hash ??= own.addText(read());
    blobs.set(hash, own.get(hash) as Buffer);
    return hash;
  };
}

/** `textBlob` for one of the modules that scripts/build.mjs bundles. */
export function bundleBlob(name: string): (blobs: BlobSet) => BlobHash {
  return textBlob(() => readFileSync(bundlePath(name), 'utf8'));
}

/** Adds the module that makes checks from a step's data to `blobs`, and returns its hash. */
export const formatChecksCode = bundleBlob('format-checks.js');

const nameAndTagsSchema = z.object({ name: z.string(), tags: z.array(z.string()).default([]) });

/** The folder with the files and solutions of a test that is a folder. */
export function testFolderOf(file: string): string | undefined {
  return /^eval\.\w+$/.test(basename(file)) ? dirname(file) : undefined;
}

/** Lists a suite in evalfarm's own fields, from TypeScript, YAML or JSON. A folder's eval file may be a single test. */
export function* listNativeSuite(
  written: object,
  schema: z.ZodType<TestInput>,
  { file, code }: { file: string; code: (blobs: BlobSet, test: TestInput) => BlobHash | Promise<BlobHash> },
): Iterable<ListedTest> {
  const folder = testFolderOf(file);
  const listed = (test: unknown, suite: string, place: string): ListedTest => {
    const parse = (): TestInput => parseInput(schema, withParsableChecks(test, place), place);
    // The whole schema has the better message for a bad name or tag.
    const { name, tags } = nameAndTagsSchema.safeParse(test).data ?? parse();
    return {
      suite,
      name,
      tags,
      place,
      async compile(blobs) {
        const input = parse();
        return compileTest(input, { file, folder, code: await code(blobs, input), suite, place }, blobs);
      },
    };
  };
  if (folder && !('tests' in written)) {
    yield listed({ name: basename(resolve(folder)), ...written }, basename(resolve(folder, '..')), file);
    return;
  }
  const suite = parseInput(suiteSchema, written, file);
  for (const [index, test] of suite.tests.entries()) {
    const name = (test as { name?: unknown } | null)?.name;
    const place = `${file}, test ${index + 1}${typeof name === 'string' ? ` (${JSON.stringify(name.slice(0, 200))})` : ''}`;
    yield listed(test, suite.name, place);
  }
}
