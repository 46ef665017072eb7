import { unknownName } from '@evalfarm/shared';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { trialsOf } from '../store/trials.ts';
import { trialRecord } from './trial-record.ts';

/** Yields its text piece by piece, so that a run of any size streams. */
export type Exporter = (store: Store, run: Run) => Iterable<string>;

function* jsonl(store: Store, run: Run): Generator<string> {
  for (const trial of trialsOf(store, run.id)) yield `${JSON.stringify(trialRecord(run, trial))}\n`;
}

const EXPORTERS = new Map<string, Exporter>([['jsonl', jsonl]]);

export function exporterOf(format: string): Exporter {
  const exporter = EXPORTERS.get(format);
  if (!exporter) throw unknownName('format', format, EXPORTERS.keys());
  return exporter;
}
