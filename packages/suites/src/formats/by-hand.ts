// How a person runs a step's checks in its container, for `evalfarm shell`.
import { type StepSpec, shellQuote, type TestSpec } from '@evalfarm/shared';
import type { CheckData, DeclaredCheck } from './check-data.ts';
import type { Instance } from './swebench/checks.ts';
import { scriptToRun } from './swebench/resolution.ts';

export interface ChecksByHand {
  /** The commands that the checks run, as far as the test gives them as data. Check functions may run any others. */
  commands: string[];
  /** What the checks add to the container besides the hidden files: files by their path, and variables. */
  files: Record<string, string>;
  env: Record<string, string>;
}

export function checksByHand({ gradesPatch }: TestSpec, step: StepSpec): ChecksByHand {
  const none = { commands: [], files: {}, env: {} };
  if (gradesPatch)
    return {
      ...none,
      commands: ['bash /eval.sh'],
      files: { '/eval.sh': scriptToRun((step.data as Instance).evalScript) },
    };
  const data = step.data as CheckData | undefined;
  if (data?.format === 'harbor')
    return { ...none, commands: ['/tests/test.sh; cat /logs/verifier/reward.*'], env: data.env };
  const declared = data?.format === 'declared' ? Object.values(data.checks).map(commandOf) : [];
  return { ...none, commands: [...new Set([step.run, ...declared].flatMap((command) => command ?? []))] };
}

function commandOf({ run, succeeds, stdin, pytest, nodeTest }: DeclaredCheck): string | undefined {
  const words = (files: string | string[]): string => [files].flat().map(shellQuote).join(' ');
  if (pytest) return `python3 -m pytest ${words(pytest)}`;
  if (nodeTest) return `node --test ${words(nodeTest)}`;
  const command = typeof succeeds === 'string' ? succeeds : run;
  return command && stdin !== undefined ? `printf %s ${shellQuote(stdin)} | (${command.trim()})` : command;
}
