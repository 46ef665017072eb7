import type { RunOverrides } from '@evalfarm/api';
import { describeDecision, formatScore, type Override, oneLine, overrideLine, targetName } from '@evalfarm/shared';
import { indent, styled } from './text.ts';

/** More than the longest reason. */
const MAX_LINE_CHARS = 3000;

export function overrideLines(overrides: Override[]): string[] {
  return overrides.map((override) => oneLine(overrideLine(override), MAX_LINE_CHARS));
}

/** A line to append. Empty unless a regrade supersedes what was just overridden or set aside. */
export function supersededWarning({ supersededBy }: { supersededBy?: string }): string {
  return supersededBy
    ? `\nwarning: run ${supersededBy} graded this work again, and trends and the leaderboard use that run. For this to count there, do it in that run too.`
    : '';
}

/** `overridden` counts the overridden trials, of which `trials` may be only the first. Empty if there is nothing to list. */
export function renderOverrides({ run, trials, setAside }: RunOverrides, overridden = trials.length): string {
  const trialLines = trials.flatMap((one) => [
    `${oneLine(one.test)}, ${oneLine(targetName(one))}: ${formatScore(one.originalScore)} → ${formatScore(one.score)}  ${styled('dim', one.trial)}`,
    ...overrideLines(one.overrides).map((line) => indent(line, 2)),
  ]);
  if (overridden > trials.length)
    trialLines.push(`… and ${overridden - trials.length} more: "overrides ${run}" lists them`);
  const testLines = setAside.map((one) => oneLine(`${one.test}: ${describeDecision(one)}`, MAX_LINE_CHARS));
  return Object.entries({ Overridden: trialLines, 'Set aside': testLines })
    .flatMap(([title, lines]) => (lines.length > 0 ? `${styled('bold', title)}\n${indent(lines.join('\n'), 2)}` : []))
    .join('\n\n');
}
