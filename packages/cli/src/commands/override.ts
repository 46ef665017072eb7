import { type OverriddenTrial, type OverrideOptions, override, UserError, undoOverride } from '@evalfarm/api';
import { formatScore } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { overrideLines, supersededWarning } from '../output/overrides.ts';
import { indent, printResult } from '../output/text.ts';

type OverrideFlags = Flags<Partial<OverrideOptions> & { pass?: boolean; fail?: boolean; undo?: boolean }>;

export default async function overrideCommand(trial: string, flags: OverrideFlags): Promise<void> {
  printResult(flags, await (flags.undo ? undoOverride(trial, flags) : override(trial, optionsOf(flags))), render);
}

function optionsOf({ pass, fail, reason, ...flags }: OverrideFlags): OverrideOptions {
  const score = pass ? 1 : fail ? 0 : flags.score;
  if (score === undefined) throw new UserError('Give --pass, --fail, --score or --undo.');
  if (reason === undefined) throw new UserError('Say why, with --reason.');
  return { ...flags, score, reason };
}

function render(result: OverriddenTrial): string {
  const { trial, score, originalScore, overrides } = result;
  if (overrides.length === 0) return `Trial ${trial} has its original score of ${formatScore(score)} again.`;
  const headline = `Trial ${trial} now has a score of ${formatScore(score)}, and had ${formatScore(originalScore)} without these overrides:`;
  return `${headline}\n${indent(overrideLines(overrides).join('\n'), 2)}${supersededWarning(result)}`;
}
