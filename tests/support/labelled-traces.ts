import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packFiles, productPath } from '@evalfarm/shared';
import { parse } from 'yaml';
import { findFlags } from '../../packages/worker/src/integrity/find-flags.ts';
import { readFiles } from '../../packages/worker/src/integrity/read-files.ts';
import { Spool } from '../../packages/worker/src/snapshots/spool.ts';

export function casesIn(folder) {
  const path = productPath(folder);
  const files = readdirSync(path).filter((name) => name.endsWith('.yaml'));
  return files.flatMap((name) => parse(readFileSync(join(path, name), 'utf8')));
}

async function archiveOf(files) {
  const entries = Object.entries(files).filter(([, text]) => text !== null);
  return Spool.of(await packFiles(new Map(entries.map(([path, text]) => [path, { bytes: Buffer.from(text) }]))));
}

/** A case is as tests/fixtures/integrity/README.md describes. A fault of a rule fails the test. */
export async function flagsOf({ prompt = 'Fix the bug.', before = {}, after = {}, hidden = [], turns = [] }) {
  const [start, snapshot] = await Promise.all([before, { ...before, ...after }].map(archiveOf));
  const faults = [];
  const flags = findFlags(
    {
      ...(await readFiles({ start: [start], knowsStart: true, snapshot, isWhole: true })),
      testName: 'a-test',
      prompts: [prompt],
      workdir: '/workspace',
      hiddenPaths: hidden,
      turns: turns.map(({ text = '', calls = [] }) => ({ step: 1, text, toolCalls: calls })),
    },
    (error) => faults.push(error),
  );
  if (faults.length > 0) throw faults[0];
  return flags;
}
