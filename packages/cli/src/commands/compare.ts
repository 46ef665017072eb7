import { type CompareOptions, compare } from '@evalfarm/api';
import type { Flags } from '../options.ts';
import { renderComparison } from '../output/comparison.ts';
import { printResult } from '../output/text.ts';

export default async function compareCommand(a: string, b: string, flags: Flags<CompareOptions>): Promise<void> {
  printResult(flags, await compare(a, b, flags), (comparison) => renderComparison(comparison, [a, b]));
}
