import { readTextBytes, UserError } from '@evalfarm/shared';
import { streamTableRows } from '@evalfarm/shared/csv';
import { listDeclared } from './declared/load.ts';
import type { Format } from './format.ts';
import { CASE_COLUMNS } from './question-cases/load.ts';
import { listRows } from './row-formats.ts';
import type { Contents } from './syntax/entries.ts';
import { readJson, readJsonLines } from './syntax/json.ts';
import { readYaml } from './syntax/yaml.ts';

/** YAML, JSON and CSV. The extension gives the syntax, and the content tells a suite from a list of rows. */
export const dataFiles: Format = {
  file: /\.(ya?ml|json|jsonl|ndjson|csv|tsv)(\.gz)?$/i,
  discoveredFile: /\.eval\.(ya?ml|json|jsonl|ndjson|csv|tsv)(\.gz)?$/i,
  folderFile: /^eval\.(ya?ml|json)$/,

  async *list(file) {
    const contents = readContents(file);
    yield* 'rows' in contents ? listRows(contents.rows, file) : listDeclared(contents.suite, file);
  },
};

function readContents(file: string): Contents {
  const bytes = readTextBytes(file);
  const syntax = /\.(\w+?)(\.gz)?$/i.exec(file)?.[1]?.toLowerCase() ?? '';
  const first = firstCharacterOf(bytes);
  if (!first) throw new UserError(`${file} is empty.`);
  if (syntax === 'csv' || syntax === 'tsv') return { rows: streamTableRows(bytes, file, CASE_COLUMNS) };
  if (!syntax.includes('json')) return readYaml(bytes, file);
  // A JSON array in a file with a JSON Lines extension is read as plain JSON.
  if (syntax !== 'json' && first !== '[') return readJsonLines(bytes, file);
  const contents = readJson(bytes, file);
  // A JSON suite is parsed again as YAML, whose parser keeps a number's digits and rejects duplicate keys.
  return 'suite' in contents ? readYaml(bytes, file) : contents;
}

function firstCharacterOf(bytes: Buffer): string | undefined {
  const start = bytes.findIndex((byte) => byte > 32);
  return start < 0 ? undefined : bytes.toString('utf8', start, start + 4)[0];
}
