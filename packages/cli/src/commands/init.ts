import { cpSync, existsSync } from 'node:fs';
import { CONFIG_FILE, productPath } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions } from '../options.ts';
import { printResult } from '../view/text.ts';

const FILES = [CONFIG_FILE, 'evals/example.eval.ts'];
const NEXT = `Next:
  evalfarm run example -a reference -a nop             # needs no key
  evalfarm run example -m anthropic/claude-sonnet-4-5  # needs ANTHROPIC_API_KEY`;

export default function init(options: CommonOptions): number {
  const kept = FILES.filter((file) => existsSync(file));
  const created = FILES.filter((file) => !kept.includes(file));
  for (const file of created) cpSync(productPath(`packages/cli/templates/${file}`), file);
  const lines = [...created.map((file) => `Created ${file}`), ...kept.map((file) => `Kept your ${file}`), '', NEXT];
  printResult(options, { created, kept }, () => lines.join('\n'));
  return EXIT.ok;
}
