import { type CommitTest, type FromCommitOptions, fromCommit } from '@evalfarm/api';
import { escapeControls, oneLine, plural, shellQuote, shortList } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { indent, printMessage, printResult, styled } from '../output/text.ts';
import { exitOnStopSignals } from '../process.ts';

const SHOWN_CASES = 10;

export default async function fromCommitCommand(commit: string, flags: Flags<FromCommitOptions>): Promise<void> {
  using _signals = exitOnStopSignals();
  printResult(flags, await fromCommit(commit, { ...flags, onMessage: printMessage }), render);
}

function render({ folder, prompt, fixed, guards, flaky, failing, missingFromPrompt }: CommitTest): string {
  const reasons = failing.map(({ name, reason }) => `${name}: ${reason}`);
  return [
    `${styled('bold', escapeControls(`Wrote ${folder}`))}, with ${plural(guards.length, 'guard')}.`,
    section(`${plural(fixed.length, 'case')} to make pass`, fixed),
    section('Left out, as flaky', flaky),
    section('Left out, as failing after the commit too', reasons),
    `The prompt:\n${indent(escapeControls(prompt.trim()), 2)}`,
    'Check the prompt in eval.yaml. It must not give the fix away, and must not leave out what the hidden tests need.',
    missingFromPrompt.length > 0 && `They use new names that it does not give: ${shortList(missingFromPrompt, 10)}`,
    escapeControls(`Then: evalfarm validate ${shellQuote(folder)}`),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function section(title: string, lines: string[]): string | undefined {
  const more = lines.length > SHOWN_CASES ? [`and ${lines.length - SHOWN_CASES} more`] : [];
  const shown = [...lines.slice(0, SHOWN_CASES).map((line) => oneLine(line, 200)), ...more];
  return lines.length > 0 ? `${title}:\n${indent(shown.join('\n'), 2)}` : undefined;
}
