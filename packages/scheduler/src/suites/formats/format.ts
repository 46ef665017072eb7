import { type BlobSet, parseInput } from '@evalfarm/shared';
import type { LoadedTest } from '../compile.ts';
import { type TestInput, testSchema } from '../schema.ts';

/** One way of writing tests down. */
export interface Format {
  /** Whether a file that was named outright is of this format. */
  reads(file: string): boolean;
  /** Whether a search through a folder picks the file up. */
  isFound(fileName: string): boolean;
  /** A file of this name makes its whole folder one test. */
  folderFile?: string;
  load(file: string, blobs: BlobSet): Promise<LoadedTest[]>;
}

/** Names a test by its name where it has one, since a position is hard to find. */
export function placeOf(file: string, test: unknown, index: number): string {
  const name = (test as { name?: unknown } | null)?.name;
  return `${file}, test ${index + 1}${typeof name === 'string' ? ` (${JSON.stringify(name.slice(0, 200))})` : ''}`;
}

export function parseTest(test: unknown, place: string): TestInput {
  return parseInput(testSchema, test, place);
}
