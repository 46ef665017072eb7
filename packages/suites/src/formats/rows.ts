import { type BlobSet, parseInput, type Row } from '@evalfarm/shared';
import * as z from 'zod';
import { compileTest, type LoadedTest } from '../compile.ts';
import { testSchema, weight } from '../schema.ts';
import type { CheckData } from './check-data.ts';
import { formatChecksCode, type ListedTest, stemOf } from './format.ts';

/** A format with one test in each row of a data file, whatever the file's syntax. */
export interface RowFormat {
  /** Whether a file that starts with this row has this format. */
  matches(first: Row): boolean;
  /** `index` counts the file's rows from 0. */
  list(row: Row, index: number, file: string): ListedTest;
}

const schema = testSchema(z.object({ weight }));

/** Compiles a one-step test made from a row of a data file. Its `checks` hold only weights; `data` defines them. */
export function compileRow(
  test: object,
  data: CheckData,
  from: { file: string; place: string },
  blobs: BlobSet,
): Promise<LoadedTest> {
  const input = parseInput(schema, test, from.place);
  const steps = input.steps.map((step) => ({ ...step, data }));
  return compileTest({ ...input, steps }, { ...from, suite: stemOf(from.file), code: formatChecksCode(blobs) }, blobs);
}
