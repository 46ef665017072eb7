import { extname } from 'node:path';
import { jsonLine, UserError, unknownName } from '@evalfarm/shared';
import { BUNDLE_ENDING } from '../bundle/format.ts';
import { bundle } from '../bundle/write.ts';
import { recordsOf } from '../reports/trial-record.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { atif } from './atif.ts';
import { csv } from './csv.ts';
import { html } from './html.ts';
import { junit } from './junit.ts';
import { markdown } from './markdown.ts';
import { swebench } from './swebench.ts';

export interface ExportOptions {
  /** For `html`: also include each trial's checks and conversation. */
  traces?: boolean;
  /** For `swebench`: the one target and repeat to write, each counted from 1. */
  target?: number;
  repeat?: number;
}

/** An exporter yields its text or its bytes in chunks, so that a run of any size can be streamed. */
export type Exporter = (store: Store, run: Run, options: ExportOptions) => Iterable<string> | AsyncIterable<Uint8Array>;

function* jsonl(store: Store, run: Run): Generator<string> {
  for (const record of recordsOf(store, run)) yield jsonLine(record);
}

const EXPORTERS = new Map<string, Exporter>(
  Object.entries({ jsonl, csv, junit, markdown, atif, html, swebench, bundle }),
);

const FORMAT_OF_ENDING: Record<string, string> = {
  '.csv': 'csv',
  '.xml': 'junit',
  '.md': 'markdown',
  '.markdown': 'markdown',
  '.html': 'html',
  '.htm': 'html',
  [BUNDLE_ENDING]: 'bundle',
};
/** JSON Lines under one of these names would only look like such a file. */
const FOREIGN_ENDING = /^\.(tsv|xlsx?|ods|pdf|parquet|ya?ml|zip|gz|tgz)$/;

/** The format that a file's ending asks for, if any. */
export function formatOfFile(path: string): string | undefined {
  const ending = extname(path).toLowerCase();
  if (FOREIGN_ENDING.test(ending))
    throw new UserError(
      `--out: no format is written as ${ending}. Use .jsonl, .csv, .xml, .md, .html or ${BUNDLE_ENDING}, or add --format.`,
    );
  return FORMAT_OF_ENDING[ending];
}

export function exporterOf(format: string): Exporter {
  const exporter = EXPORTERS.get(format);
  if (!exporter) throw unknownName('format', format, EXPORTERS.keys());
  return exporter;
}
