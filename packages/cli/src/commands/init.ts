import { EXAMPLE_MODELS, init } from '@evalfarm/api';
import type { Flags } from '../options.ts';
import { printResult, table } from '../output/text.ts';

const NEXT = table([
  ['  evalfarm run example -a reference -a nop', '# needs no key'],
  [`  evalfarm run example -m ${EXAMPLE_MODELS.anthropic}`, '# needs ANTHROPIC_API_KEY'],
]);

export default async function initCommand(flags: Flags<object>): Promise<void> {
  printResult(flags, await init(), ({ created, kept }) =>
    [...created.map((file) => `Created ${file}`), ...kept.map((file) => `Kept your ${file}`), '', 'Next:', NEXT].join(
      '\n',
    ),
  );
}
