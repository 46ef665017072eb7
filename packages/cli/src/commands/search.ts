import { type SearchHit, type SearchOptions, type SearchResult, search } from '@evalfarm/api';
import { escapeControls, oneLine, plural } from '@evalfarm/shared';
import { matchTitle } from '@evalfarm/shared/finding-display';
import type { Flags } from '../options.ts';
import { indent, printMessage, printResult, styled, table } from '../output/text.ts';

/** Fewer are read in a moment. */
const MIN_NOTED_UNINDEXED = 1000;

export default async function searchCommand(
  text: string,
  run: string | undefined,
  flags: Flags<SearchOptions & { all?: boolean }>,
): Promise<void> {
  const limit = flags.all ? Number.MAX_SAFE_INTEGER : flags.limit;
  const result = await search(text, { ...flags, run, limit, onMessage: printMessage });
  printResult(flags, result, render);
  if (result.unindexed >= MIN_NOTED_UNINDEXED)
    printMessage(`The search index does not have ${result.unindexed} of the trials yet, so each was read in full.`);
}

function render({ hits, next }: SearchResult): string {
  if (hits.length === 0) return 'No trial matches.';
  const count = plural(hits.length, 'trial');
  const ending = next === null ? `Found in ${count}.` : `The first ${count}. For more, add --all or --after ${next}`;
  return [...hits.map(renderHit), ending].join('\n\n');
}

function renderHit({ trial, test, target, outcome, mark, matches, moreMatches }: SearchHit): string {
  const rows = matches.map((match) => {
    const { before, text, after } = match.snippet;
    const found = styled('yellow', escapeControls(text.replace(/\s/g, ' ')));
    return [styled('dim', matchTitle(match)), escapeControls(before) + found + escapeControls(after)];
  });
  const more = moreMatches > 0 ? `\n${styled('dim', `and ${moreMatches} more`)}` : '';
  return `${styled('bold', trial)}  ${oneLine(test)}  ${oneLine(target)}  ${outcome}${mark ? `, ${mark}` : ''}\n${indent(table(rows) + more, 2)}`;
}
