import type { MutantCounts, MutantResult, MutationSummary, TestValidation } from '@evalfarm/api';
import { escapeControls, oneLine } from '@evalfarm/shared';
import { renderDiffLines } from './diff.ts';
import { indent, styled, tableWithHeader } from './text.ts';

const HEADER = ['mutants of', 'killed', 'survived', 'equivalent', 'errors', 'share killed', 'possible'];

/** Each survivor, and then a table of the tests. */
export function renderMutation(tests: TestValidation[], summary: MutationSummary): string[] {
  const mutated = tests.flatMap(({ suite, test, mutation }) =>
    mutation ? { name: escapeControls(`${suite}/${test}`), ...mutation } : [],
  );
  const survivors = mutated.flatMap(({ name, mutants }) =>
    mutants.filter(({ status }) => status === 'survived').map((mutant) => renderSurvivor(name, mutant)),
  );
  const rows = mutated.flatMap((one) => (one.skipped ? [] : [[one.name, ...cellsOf(one), String(one.possible)]]));
  const skipped = mutated.flatMap(({ name, skipped }) =>
    skipped ? `${name} has no mutants: ${oneLine(skipped, 500)}` : [],
  );
  return [
    ...survivors,
    survivors.length > 0 &&
      'For each survivor, add a check that kills it. If the prompt allows what it does, add its mark to the\ntest\'s "equivalentMutants", with a reason.',
    rows.length > 0 && tableWithHeader(HEADER, [...rows, ['all', ...cellsOf(summary)]]),
    skipped.join('\n'),
    summary.problem && `${styled('red', '✗')} ${summary.problem}`,
  ].flatMap((part) => part || []);
}

function cellsOf({ killed, survived, equivalent, errors, shareKilled }: MutantCounts): string[] {
  // Rounded down, so that only a test without survivors shows 100%.
  const share = shareKilled === null ? '-' : `${(Math.floor((1000 * killed) / (killed + survived)) / 10).toFixed(1)}%`;
  return [...[killed, survived, equivalent, errors].map(String), share];
}

function renderSurvivor(test: string, { id, mark, line, diff, trial }: MutantResult): string {
  const place = oneLine(`${mark.file}:${line}${mark.step ? `, step ${mark.step}` : ''}`, 400);
  // This is both TypeScript and YAML.
  const fields = Object.entries({ ...mark, reason: '' }).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const body = [...renderDiffLines(diff), styled('dim', escapeControls(`mark: { ${fields.join(', ')} }`))];
  return `${styled('bold', `${test}: mutant ${id} survived`)} (${place}, trial ${trial})\n${indent(body.join('\n'), 2)}`;
}
