import { gradesInPlace, type StepSpec } from '@evalfarm/shared';
import { checksByHand } from '@evalfarm/suites/by-hand';
import { CHECK_COMMAND } from './check-command.ts';
import type { Rebuilt } from './rebuild.ts';
import type { ShellSubject } from './subject.ts';

const MAX_COMMANDS = 5;

/** What a person reads before the first prompt: where they are, and how to run the checks. */
export function guideTo(subject: ShellSubject, { environment, user, hosts }: Rebuilt): string {
  const { name, test, stepIndex, work, hidden, whyNoChecks } = subject;
  const step = test.steps[stepIndex] as StepSpec;
  const ofStep = test.steps.length > 1 ? `, step ${stepIndex + 1} of ${test.steps.length}` : '';
  const state = work ? 'as the agent left it' : 'before the first prompt';
  const place = hidden && step.verifier ? "The verifier's container, with the artifacts of the work" : 'The workspace';
  const network = hosts.length > 0 ? `may reach ${hosts.join(', ')}` : 'have no network';
  const { commands } = checksByHand(test, step);
  // Indenting a command's later lines would change a text that it quotes.
  const shown = commands.slice(0, MAX_COMMANDS).map((command) => `  ${command.trim()}`);
  if (commands.length > MAX_COMMANDS) shown.push(`  … and ${commands.length - MAX_COMMANDS} more`);
  const inPlace = gradesInPlace(test) && !hidden ? ' It brings the hidden files into this container.' : '';
  return [
    `${name}${ofStep}. ${place}, ${state}${hidden ? ', with the hidden files' : ''}.`,
    `You are the user ${user} in ${environment.sandbox.spec.workdir}, and ${network}. All is removed when you leave.`,
    whyNoChecks
      ? `${CHECK_COMMAND} is off: ${whyNoChecks}.`
      : `Type ${CHECK_COMMAND} to run the checks on what is here.${inPlace}`,
    ...(shown.length > 0 ? [`By hand${hidden ? '' : ', once --hidden has added any hidden files'}:`, ...shown] : []),
  ].join('\n');
}
