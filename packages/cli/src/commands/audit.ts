import { AUDIT_QUESTIONS, audit, type Finding } from '@evalfarm/scheduler';
import { oneLine, plural } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions, ServerOptions } from '../options.ts';
import { openResults } from '../places.ts';
import { indent, paint, printResult } from '../view/text.ts';

const SHOWN = 20;

export default async function auditRun(
  id: string | undefined,
  options: CommonOptions & ServerOptions & { all?: boolean },
): Promise<number> {
  using place = openResults(options);
  const { id: run } = await place.results.run(id);
  const findings = await audit(place.results.trials(run));
  const sections = Object.entries(AUDIT_QUESTIONS).flatMap(([kind, question]) => {
    const own = findings.filter((finding) => finding.kind === kind);
    const lines = (options.all ? own : own.slice(0, SHOWN)).map(describe);
    if (lines.length < own.length) lines.push(`… and ${own.length - lines.length} more: add --all`);
    return own.length > 0 ? `${paint('bold', question)}\n${indent(lines.join('\n'), 2)}` : [];
  });
  printResult(options, { run, findings }, () =>
    [...sections, `Run ${run}: ${plural(findings.length, 'finding')}.`].join('\n\n'),
  );
  return EXIT.ok;
}

function describe({ test, check, targets, trials, examples, reason, output }: Finding): string {
  return [
    `${oneLine(`${test}: ${check}`)}  ${plural(trials, 'trial')} of ${plural(targets.length, 'target')}  ${paint('dim', oneLine(examples.join(' ')))}`,
    ...(output === null ? [] : [`  output: ${oneLine(output)}`]),
    ...(reason === null ? [] : [`  reason: ${oneLine(reason)}`]),
  ].join('\n');
}
