import { type GcOptions, type GcReport, gc } from '@evalfarm/api';
import { formatBytes, plural } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printMessage, printResult } from '../output/text.ts';

export default async function gcCommand(flags: Flags<GcOptions>): Promise<void> {
  printResult(flags, await gc({ ...flags, onMessage: printMessage }), (removed) => render(removed, flags));
}

function render(removed: GcReport, options: GcOptions): string {
  const { runs, artifacts, bytes, containers, networks, volumes, images } = removed;
  const named = Object.entries({
    run: runs,
    container: containers,
    ...(networks.length > 0 && { network: networks }),
    volume: volumes,
    image: images,
  });
  const counts = named.map(([noun, names]) => plural(names.length, noun));
  return [
    ...named.flatMap(([noun, names]) => names.map((name) => `${noun} ${name}`)),
    `${options.dryRun ? 'Would remove' : 'Removed'} ${counts.join(', ')} and ${plural(artifacts, 'artifact')} (${formatBytes(bytes)}).`,
    ...(options.olderThan ? [] : ['Runs are kept. To remove old ones, add --older-than 30d.']),
  ].join('\n');
}
