import { type PrunedStore, pruneStore, Store } from '@evalfarm/scheduler';
import {
  ageMs as ageInput,
  createLogger,
  formatBytes,
  messageOf,
  newWorkerId,
  parseInput,
  plural,
} from '@evalfarm/shared';
import { Engine, type Pruned, pruneEngine } from '@evalfarm/worker';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions } from '../options.ts';
import { printResult, tell } from '../view/text.ts';

interface Options extends CommonOptions {
  olderThan?: string;
  dryRun?: boolean;
}

/** A scheduler's machine may have no engine, and a worker's no store. */
export default async function gc(options: Options): Promise<number> {
  const rules = { ageMs: parseInput(ageInput.optional(), options.olderThan, '--older-than'), dryRun: options.dryRun };
  using store = Store.exists(options.store) ? Store.open(options.store) : undefined;
  const stored = store ? pruneStore(store, rules) : { runs: [], artifacts: 0, bytes: 0 };
  const engine = await Engine.connect(newWorkerId(), createLogger('warn')).catch((error) =>
    tell(`Containers, volumes and images are left alone. ${messageOf(error)}`),
  );
  const onEngine = engine ? await pruneEngine(engine, rules) : { containers: [], volumes: [], images: [] };
  printResult(options, { ...stored, ...onEngine }, (removed) => render(removed, options));
  return EXIT.ok;
}

function render(
  { runs, artifacts, bytes, containers, volumes, images }: PrunedStore & Pruned,
  options: Options,
): string {
  const named = Object.entries({ run: runs, container: containers, volume: volumes, image: images });
  const counts = named.map(([noun, names]) => plural(names.length, noun));
  return [
    ...named.flatMap(([noun, names]) => names.map((name) => `${noun} ${name}`)),
    `${options.dryRun ? 'Would remove' : 'Removed'} ${counts.join(', ')} and ${plural(artifacts, 'artifact')} (${formatBytes(bytes)}).`,
    ...(options.olderThan ? [] : ['Runs are kept. To remove old ones, add --older-than 30d.']),
  ].join('\n');
}
