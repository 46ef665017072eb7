import { type AuditFinding, audit, type SourceOptions, type TestFinding } from '@evalfarm/api';
import { AUDIT_QUESTIONS, TEST_QUESTIONS } from '@evalfarm/api/format';
import { formatScore, oneLine, plural } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { indent, printResult, styled } from '../output/text.ts';

const SHOWN = 20;

export default async function auditCommand(
  id: string | undefined,
  flags: Flags<SourceOptions & { all?: boolean }>,
): Promise<void> {
  const { run, findings, tests } = await audit({ ...flags, run: id });
  const sections = <Finding extends { kind: string }>(
    questions: Record<string, string>,
    all: Finding[],
    lineOf: (finding: Finding) => string,
  ): string[] =>
    Object.entries(questions).flatMap(([kind, question]) => {
      const own = all.filter((finding) => finding.kind === kind);
      const lines = (flags.all ? own : own.slice(0, SHOWN)).map(lineOf);
      if (lines.length < own.length) lines.push(`… and ${own.length - lines.length} more: add --all`);
      return own.length > 0 ? `${styled('bold', question)}\n${indent(lines.join('\n'), 2)}` : [];
    });
  printResult(flags, { run, findings, tests }, () =>
    [
      ...sections(AUDIT_QUESTIONS, findings, describe),
      ...sections(TEST_QUESTIONS, tests, describeTest),
      `Run ${run}: ${plural(findings.length + tests.length, 'finding')}.`,
    ].join('\n\n'),
  );
}

function describe({ kind, test, check, targets, trials, examples, reason, output }: AuditFinding): string {
  if (kind === 'no-tool-calls')
    return `${oneLine(targets.join())}  ${plural(trials, 'failed trial')}  ${styled('dim', oneLine(examples.join(' ')))}`;
  return [
    `${oneLine(`${test}: ${check}`)}  ${plural(trials, 'trial')} of ${plural(targets.length, 'target')}  ${styled('dim', oneLine(examples.join(' ')))}`,
    ...(output === null ? [] : [`  output: ${oneLine(output)}`]),
    ...(reason === null ? [] : [`  reason: ${oneLine(reason)}`]),
  ].join('\n');
}

function describeTest({ kind, test, targets, stronger, weaker }: TestFinding): string {
  const scores =
    kind === 'weaker-do-better'
      ? `the weaker half scores ${formatScore(weaker)}, and the stronger ${formatScore(stronger)}`
      : `about ${formatScore((weaker + stronger) / 2)}`;
  return `${oneLine(test)}  ${plural(targets, 'target')}${kind === 'all-pass' ? '' : `  ${scores}`}`;
}
