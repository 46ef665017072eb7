import { diffArrays, structuredPatch } from 'diff';

/** With more edits than this, a file is shown as removed and added again. The shortest diff takes quadratic time. */
const MAX_EDITS = 2000;

function prefixedLines(text: string, sign: '-' | '+'): { count: number; lines: string[] } {
  const lines =
    text === ''
      ? []
      : text
          .replace(/\n$/, '')
          .split('\n')
          .map((line) => sign + line);
  const ending = text === '' || text.endsWith('\n') ? [] : ['\\ No newline at end of file'];
  return { count: lines.length, lines: [...lines, ...ending] };
}

function range(start: number, count: number): string {
  return `${count === 0 ? start - 1 : start},${count}`;
}

/** The lines of a unified diff, without its header. */
export function diffHunks(before: string, after: string): string[] {
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MAX_EDITS });
  if (patch) {
    return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
      ...lines,
    ]);
  }
  const [removed, added] = [prefixedLines(before, '-'), prefixedLines(after, '+')];
  return [`@@ -${range(1, removed.count)} +${range(1, added.count)} @@`, ...removed.lines, ...added.lines];
}

/** For each line of `after`, the index of the line of `before` that it keeps. Undefined for one that is new or changed. */
export function lineOrigins(before: string, after: string): (number | undefined)[] {
  const [old, lines] = [before.split(/\r?\n/), after.split(/\r?\n/)];
  const parts = before === '' ? undefined : diffArrays(old, lines, { maxEditLength: MAX_EDITS });
  if (!parts) {
    const indexes = new Map(old.map((line, index) => [line, index]));
    return lines.map((line) => indexes.get(line));
  }
  let next = 0;
  return parts.flatMap(({ added, removed, value }) => {
    const origins = value.map(() => (added ? undefined : next++));
    return removed ? [] : origins;
  });
}
