import type { TrialDetail } from '@evalfarm/api';
import { escapeControls, oneLine, plural } from '@evalfarm/shared';
import { indent, styled } from './text.ts';

type TrialDiff = NonNullable<TrialDetail['diff']>;

const SHORT = { files: 10, lines: 40 };
const COLOURS: Record<string, 'green' | 'red' | 'dim'> = { '+': 'green', '-': 'red', '@': 'dim' };

export function renderDiff({ files, total, byProducts, hadSetup }: TrialDiff, full: boolean): string {
  if (total + byProducts === 0) return 'The agent changed no file.';
  const shown = full ? files : files.slice(0, SHORT.files);
  return [
    styled('bold', 'Changes to the workspace'),
    ...shown.map((file) => renderFile(file, full)),
    total > shown.length &&
      `… and ${plural(total - shown.length, 'more file')}: add ${full ? '--workspace FILE' : '--full'}`,
    hadSetup && "What the test's own set-up or image put there shows as added too.",
    byProducts > 0 && `Left out: ${plural(byProducts, 'file')} in folders such as .git, node_modules and __pycache__.`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function renderDiffLines(lines: string[]): string[] {
  return lines.map((line) => {
    const [colour, text] = [COLOURS[line.charAt(0)], escapeControls(line)];
    return colour ? styled(colour, text) : text;
  });
}

function renderFile({ path, kind, lines, remark }: TrialDiff['files'][number], full: boolean): string {
  const shown = renderDiffLines(full ? lines : lines.slice(0, SHORT.lines));
  const ending = shown.length < lines.length ? '… and more lines: add --full' : remark;
  const body = [...shown, ...(ending ? [escapeControls(ending)] : [])].join('\n');
  return `${oneLine(path, 400)} (${kind})\n${indent(body, 2)}`;
}
