import { createReadStream, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseInput, tryJson, UserError } from '@evalfarm/shared';
import { isBundle } from '../bundle/format.ts';
import { readCsv } from './csv.ts';
import { type ImportedTrial, importedTrialSchema } from './schema.ts';
import { shortKey } from './short-key.ts';

const GPTME_FILE = 'eval_results.csv';

export class NoResultsInFolder extends UserError {}

/** Reads the trials in an evalfarm export, a CSV file, or a folder of gptme's results. */
export async function* readResults(path: string): AsyncGenerator<ImportedTrial & { file: string }> {
  let count = 0;
  for (const file of filesAt(path)) {
    const suites = new Map<string, string>();
    for await (const trial of /\.(jsonl|ndjson|json)$/i.test(file) ? jsonLines(file) : readCsv(file)) {
      const { run, test, suite } = trial.record;
      const key = shortKey(run, test);
      const first = suites.get(key);
      if (first === undefined) suites.set(key, suite);
      else if (first !== suite)
        throw new UserError(`${trial.place}: the suites ${first} and ${suite} both have a test "${test}". Rename one.`);
      count++;
      yield { ...trial, file };
    }
  }
  if (count === 0) throw new UserError(`${path} holds no trials.`);
}

function filesAt(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`There is no file or folder ${path}.`);
  if (isBundle(path)) throw new UserError(`${path} is a bundle. "import" it, and then give its run's id or name.`);
  if (/\.(tar|tgz|tar\.gz|zip|xlsx?|ods)$/i.test(path))
    throw new UserError(`${path} cannot be read as it is. Unpack it, or save it as CSV.`);
  if (!stats.isDirectory()) return [path];
  const files = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter(
    (file) => basename(file) === GPTME_FILE,
  );
  if (files.length === 0)
    throw new NoResultsInFolder(`The folder ${path} holds no ${GPTME_FILE}. Name a .csv or .jsonl file itself.`);
  return files.sort().map((file) => join(path, file));
}

async function* jsonLines(file: string): AsyncGenerator<ImportedTrial> {
  let number = 0;
  for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Number.POSITIVE_INFINITY })) {
    const place = `${file}, line ${++number}`;
    if (!line.trim()) continue;
    const value = tryJson(line.trim());
    if (value === undefined)
      throw new UserError(`${place} is not valid JSON. Expected what "evalfarm export" writes: a trial a line.`);
    yield { place, record: parseInput(importedTrialSchema, value, place) };
  }
}
