import { existsSync } from 'node:fs';
import {
  NoResultsInFolder,
  type Results,
  readResults,
  type Sample,
  ServerDown,
  samplesOf,
  type TrialRecord,
} from '@evalfarm/scheduler';
import { UserError } from '@evalfarm/shared';

async function* recordsIn(path: string): AsyncGenerator<TrialRecord> {
  for await (const { record } of readResults(path)) yield record;
}

/** The targets of an exported file, or else of a run. A file needs no store, so that is opened only if it must be. */
export async function samplesNamed(name: string, open: () => Disposable & { results: Results }): Promise<Sample[]> {
  if (existsSync(name)) {
    return samplesOf(recordsIn(name)).catch((error) => {
      // An agent's files may well be in a folder of its name.
      throw error instanceof NoResultsInFolder ? new NoSuchSample(error.message) : error;
    });
  }
  try {
    using place = open();
    return await samplesOf(place.results.trials((await place.results.run(name)).id));
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof ServerDown) throw error;
    throw new NoSuchSample(`There is no file ${name}. ${error.message}`);
  }
}

/** A name is that of no file and no run. */
export class NoSuchSample extends UserError {}
