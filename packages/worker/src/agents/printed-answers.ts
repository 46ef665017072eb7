// A solution that only prints fixed text, as the reference of a question case does, gives its answers without a shell.
import type { Action, TestSpec } from '@evalfarm/shared';
import { type Agent, NO_OUTPUT } from './work.ts';

/** Each takes only what every shell prints alike. Shells differ in what `echo` does with options and backslashes. */
const PRINTF = /^printf '%s\\n' '((?:[^']|'\\'')*)'\n*$/;
const ECHO = /^echo (?:(\w[\w .,:/+%-]*)|'(\w[^'\\]*)'|"(\w[^"\\$`]*)")\n*$/;

/** What a script prints, if it is one `printf` or `echo` of fixed text. */
export function printedBy(script: string): string | undefined {
  const [, printed] = PRINTF.exec(script) ?? [];
  if (printed !== undefined) return `${printed.replaceAll("'\\''", "'")}\n`;
  const [, words, singleQuoted, doubleQuoted] = ECHO.exec(script) ?? [];
  const echoed = words?.trim().replace(/ +/g, ' ') ?? singleQuoted ?? doubleQuoted;
  return echoed && `${echoed}\n`;
}

/** The solution as an agent that needs no container. Undefined if it does more than print. */
export function printingSolution({ solutions }: TestSpec, name: string): Agent | undefined {
  const outputOf = ({ files, run }: Action): string | undefined => (files ? undefined : run ? printedBy(run) : '');
  const outputs = solutions.find((solution) => solution.name === name)?.steps.map(outputOf);
  if (!outputs || outputs.includes(undefined)) return undefined;
  return {
    prepare:
      async ({ stepIndex }) =>
      async () => ({ ...NO_OUTPUT, stdout: outputs[stepIndex] ?? '' }),
  };
}
