import { readFileSync, statSync } from 'node:fs';
import { fieldName, formatBytes, MAX, messageOf, type Row, UserError } from '@evalfarm/shared';
import type { Format } from './format.ts';
import { listRows } from './row-formats.ts';

const LFS_POINTER = 'version https://git-lfs';

/** Rows as Hugging Face publishes them. Their columns tell their format, as in a JSON Lines file. */
export const parquet: Format = {
  file: /\.parquet$/i,
  discoveredFile: /\.eval\.parquet$/i,
  list: (file) => listRows(rowsOf(file), file),
};

async function* rowsOf(file: string): AsyncGenerator<Row> {
  const tooLarge = new UserError(`${file} is over ${formatBytes(MAX.suiteFileBytes)} when unpacked. Split it.`);
  if (statSync(file).size > MAX.suiteFileBytes) throw tooLarge;
  const bytes = readFileSync(file);
  if (bytes.toString('latin1', 0, LFS_POINTER.length) === LFS_POINTER)
    throw new UserError(`${file} is only a Git LFS pointer. Run "git lfs pull", or download the file itself.`);
  const [{ parquetMetadata, parquetReadObjects }, { compressors }] = await Promise.all([
    import('hyparquet'),
    import('hyparquet-compressors'),
  ]);
  const contents = new Uint8Array(bytes).buffer;
  try {
    const metadata = parquetMetadata(contents);
    const unpackedBytes = metadata.row_groups.reduce((sum, group) => sum + Number(group.total_byte_size), 0);
    if (unpackedBytes > MAX.suiteFileBytes) throw tooLarge;
    let count = 0;
    for (const group of metadata.row_groups) {
      const range = { rowStart: count, rowEnd: count + Number(group.num_rows) };
      for (const row of await parquetReadObjects({ file: contents, metadata, compressors, ...range })) {
        const fields = Object.entries(row).map(([column, value]) => [fieldName(column), asInJson(value)]);
        yield { place: `${file}, row ${++count}`, fields: Object.fromEntries(fields) };
      }
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`${file} cannot be read as Parquet (${messageOf(error)}). Is it a whole download?`);
  }
}

function asInJson(value: unknown): unknown {
  if (typeof value !== 'bigint') return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}
