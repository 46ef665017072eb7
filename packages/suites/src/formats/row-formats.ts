import { type Row, UserError } from '@evalfarm/shared';
import type { ListedTest } from './format.ts';
import { humanEval } from './humaneval/load.ts';
import { questionCases } from './question-cases/load.ts';
import type { RowFormat } from './rows.ts';
import { sweBench } from './swebench/load.ts';

/** The first that matches a file's first row reads all its rows. A file that none matches holds question cases. */
const ROW_FORMATS: RowFormat[] = [humanEval, sweBench];

/** Lists the tests in a file's rows, which may come from text or from a binary file. */
export async function* listRows(rows: Iterable<Row> | AsyncIterable<Row>, file: string): AsyncIterable<ListedTest> {
  let format: Pick<RowFormat, 'list'> | undefined;
  let index = 0;
  for await (const row of rows) {
    format ??= ROW_FORMATS.find(({ matches }) => matches(row)) ?? questionCases;
    yield format.list(row, index++, file);
  }
  if (!format) throw new UserError(`${file} holds no cases.`);
}
