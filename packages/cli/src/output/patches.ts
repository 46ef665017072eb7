import { readFileSync } from 'node:fs';
import type { RunReport, WrittenPatch } from '@evalfarm/api';
import { escapeControls, formatScore, oneLine, plural, shellQuote, targetName } from '@evalfarm/shared';
import { styled } from './text.ts';

const SHOWN_LINES = 300;

/** The best patch of an ai-eval run, and what became of it. Empty for any other run. */
export function renderPatches(
  report: RunReport,
  { apply, server, project = '.' }: { apply?: boolean; server?: string; project?: string },
  resume: string,
): string {
  if (!report.patches) return '';
  const best = report.patches.find(({ trial }) => trial === report.best);
  const applyStatus = (): string => {
    if (!best?.passed) return report.refusal ?? `No trial passed${apply ? ', so nothing was applied' : ''}.`;
    if (!apply) return `To apply it: ${resume} --apply${server ? ` --cwd ${shellQuote(project)}` : ''}`;
    return escapeControls(report.refusal ?? `Applied it, to ${plural(best.files.length, 'file')}.`);
  };
  return [...(best ? [renderPatch(best, report)] : []), applyStatus()].join('\n\n');
}

function renderPatch(best: WrittenPatch, { targets }: RunReport): string {
  const { patch: file, passed, score, leftOut } = best;
  const target = targets.find(({ agent, model }) => agent === best.agent && model === best.model) ?? best;
  const text = readFileSync(file, 'utf8');
  const lines = escapeControls(text.trimEnd()).split('\n');
  const coloured = lines
    .slice(0, SHOWN_LINES)
    .map((line) => (line.startsWith('+') ? styled('green', line) : line.startsWith('-') ? styled('red', line) : line));
  const verdict = passed ? 'passes' : `does not pass, and scores ${formatScore(score)}`;
  return [
    styled('bold', `The best patch ${verdict}. It is by ${targetName(target)}: ${file}`),
    text ? coloured.join('\n') : 'It changes nothing.',
    lines.length > SHOWN_LINES && `… and ${lines.length - SHOWN_LINES} more lines`,
    leftOut.length > 0 && `Left out of it, as tests, ignored files or secrets: ${oneLine(leftOut.join(', '), 400)}`,
  ]
    .filter(Boolean)
    .join('\n');
}
