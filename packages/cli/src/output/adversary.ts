import type { AdversaryFinding, AdversarySummary, TestAdversary, TestValidation } from '@evalfarm/api';
import { clip, escapeControls, formatUsd, oneLine, plural } from '@evalfarm/shared';
import { renderDiffLines } from './diff.ts';
import { indent, styled, tableWithHeader } from './text.ts';

const MAX_TEXT_CHARS = 2000;
const MAX_DIFF_LINES = 80;
const RESULTS: Record<TestAdversary['status'], string> = {
  confirmed: 'found a gap',
  none: 'found nothing',
  unconfirmed: 'not confirmed',
  skipped: 'skipped',
  error: 'error',
};

/** Each finding, and then a table of the tests. */
export function renderAdversary(tests: TestValidation[], { model, findings, spentUsd }: AdversarySummary): string[] {
  const examined = tests.flatMap(({ suite, test, adversary }) =>
    adversary ? { name: escapeControls(`${suite}/${test}`), ...adversary } : [],
  );
  const rows = examined.map(({ name, trial, status, detail }) => [
    name,
    styled('dim', trial ?? '-'),
    detail ? `${RESULTS[status]}: ${oneLine(detail, 300)}` : RESULTS[status],
  ]);
  const cost = spentUsd > 0 ? `, for ${formatUsd(spentUsd)}` : '';
  return [
    ...examined.flatMap(({ name, finding }) => (finding ? renderFinding(name, finding) : [])),
    tableWithHeader(['adversary of', 'trial', 'result'], rows),
    `${escapeControls(model)} made ${plural(findings, 'confirmed finding')}${cost}.`,
  ];
}

function renderFinding(test: string, finding: AdversaryFinding): string {
  const { clause, explanation, command, expected, actual, rightSolutions, changes, trial, saved } = finding;
  const block = (title: string, text: string): string =>
    `${title}:\n${indent(escapeControls(clip(text.trimEnd(), MAX_TEXT_CHARS)) || '(nothing)', 2)}`;
  const diff = changes.flatMap(({ path, diff }) => [
    oneLine(path, 400),
    ...renderDiffLines(diff).map((line) => `  ${line}`),
  ]);
  const body = [
    `It breaks: "${oneLine(clause, MAX_TEXT_CHARS)}"`,
    `The adversary says: ${oneLine(explanation, MAX_TEXT_CHARS)}`,
    block('The command', command),
    block(`prints with ${oneLine(rightSolutions.join(', '))}`, expected.stdout),
    block(
      `and with this solution${actual.exitCode === 0 ? '' : `, where it exits with ${actual.exitCode}`}`,
      actual.stdout,
    ),
    ...diff.slice(0, MAX_DIFF_LINES),
    ...(diff.length > MAX_DIFF_LINES ? ['… and more lines: add --json'] : []),
    saved ? `Saved as ${escapeControls(saved)}${saved.endsWith('.json') ? '. Put it under solutions.wrong.' : ''}` : '',
  ];
  return `${styled('bold', `${test}: a wrong solution passes`)} (trial ${trial})\n${indent(body.join('\n').trimEnd(), 2)}`;
}
