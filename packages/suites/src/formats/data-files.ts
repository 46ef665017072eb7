import { fieldName, messageOf, parseYaml, type Row, readText, UserError } from '@evalfarm/shared';
import { tableRows } from '@evalfarm/shared/csv';
import { listDeclared } from './declared/load.ts';
import type { Format } from './format.ts';
import { CASE_COLUMNS } from './question-cases/load.ts';
import { listRows } from './row-formats.ts';

/** Fields that stay text as written. YAML would read 1.10, 007 or true as a number or boolean, and change the test. */
const TEXT_FIELDS =
  /^(name|id|prompt|run|stdin|equals|contains|matches|question|expected|from|to|reference|setup|install|command)$/i;
const TEXT_COLLECTIONS = /^(files|hidden|lines|tags|env|args|right|wrong)$/;

function isText(keys: string[]): boolean {
  if (keys.at(-1) === 'json' || keys.some((key, index) => key === 'json' && keys[index - 2] === 'checks')) return false;
  return TEXT_FIELDS.test(keys.at(-1) ?? '') || (TEXT_COLLECTIONS.test(keys.at(-2) ?? '') && keys.at(-3) !== 'checks');
}

/** YAML, JSON and CSV. The extension gives the syntax, and the content tells a suite from cases or HumanEval rows. */
export const dataFiles: Format = {
  file: /\.(ya?ml|json|jsonl|ndjson|csv|tsv)(\.gz)?$/i,
  discoveredFile: /\.eval\.(ya?ml|json|jsonl|ndjson|csv|tsv)(\.gz)?$/i,
  folderFile: /^eval\.(ya?ml|json)$/,

  async *list(file) {
    const text = readText(file);
    const syntax = /\.(\w+?)(\.gz)?$/i.exec(file)?.[1]?.toLowerCase();
    if (text.trim() === '') throw new UserError(`${file} is empty.`);
    if (syntax === 'csv' || syntax === 'tsv') return yield* listRows(tableRows(text, file, CASE_COLUMNS), file);
    // A JSON array in a file with a JSON Lines extension is read as plain JSON, below.
    if (syntax?.match(/^(jsonl|ndjson)$/) && !text.trimStart().startsWith('['))
      return yield* listRows(jsonLines(text, file), file);

    const value = syntax?.includes('json') ? parseJson(text, file) : parseYaml(text, file, isText);
    if (typeof value !== 'object' || value === null)
      throw new UserError(`${file} holds neither a suite with "tests" nor a list of cases.`);
    const list = 'cases' in value ? value.cases : value;
    // A JSON suite is parsed again as YAML, whose parser keeps a number's digits and rejects duplicate keys.
    if (!Array.isArray(list))
      return yield* listDeclared({ ...(syntax === 'json' ? (parseYaml(text, file, isText) as object) : value) }, file);
    return yield* listRows(
      list.map((entry, index) => rowOf(entry, `${file}, case ${index + 1}`)),
      file,
    );
  },
};

function parseJson(text: string, place: string): unknown {
  try {
    JSON.parse(text);
    // Numbers in "expected" are quoted first, or 3.10 and 12345678901234567890 would lose digits.
    return JSON.parse(text.replace(/(?<!\\)("expected"\s*:\s*)(-?\d[\d.e+-]*)/gi, '$1"$2"'));
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position && text.includes('\n') ? `, line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new UserError(`${place}${line} is not valid JSON: ${messageOf(error).replace(/\s+/g, ' ')}`);
  }
}

function rowOf(value: unknown, place: string): Row {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new UserError(
      `${place}: expected an object with "question" and "expected" (got ${JSON.stringify(value)?.slice(0, 80)})`,
    );
  }
  return { place, fields: Object.fromEntries(Object.entries(value).map(([key, field]) => [fieldName(key), field])) };
}

function jsonLines(text: string, file: string): Row[] {
  return text.split('\n').flatMap((line, index) => {
    const place = `${file}, line ${index + 1}`;
    return line.trim() ? rowOf(parseJson(line, place), place) : [];
  });
}
