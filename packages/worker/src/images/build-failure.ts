import { stripVTControlCharacters } from 'node:util';
import { clip } from '@evalfarm/shared';

const MAX_OUTPUT_CHARS = 4000;
const MAX_STEP_CHARS = 1000;

/** More is kept than is shown, since colour codes and progress bars are then taken out. */
export function keptOutput(output: string): string {
  return output.slice(-16 * MAX_OUTPUT_CHARS);
}

interface FailedStep {
  /** The builder's message. */
  reason: string;
  exitCode: string | undefined;
  step: string;
  output: string;
}

/** The step that failed and the end of its output, as a terminal would show it. */
export class BuildFailure extends Error {
  /** `additions` are what evalfarm put into the Dockerfile, and are not shown. */
  constructor({ reason, exitCode, step, output }: FailedStep, additions: string[]) {
    const asWritten = (text: string): string =>
      additions.reduce((rest, added) => rest.replaceAll(`${added} `, ''), text);
    const text = stripVTControlCharacters(output)
      .split(/\r*\n/)
      .map((line) => line.slice(line.lastIndexOf('\r') + 1).trimEnd())
      .filter((line) => !/^( ---> |Removing intermediate container |$)/.test(line))
      .join('\n');
    const parts = [
      exitCode ? `its build exited with ${exitCode}` : `its build failed: ${reason}`,
      clip(asWritten(step).trim(), MAX_STEP_CHARS),
      text.length > MAX_OUTPUT_CHARS ? `…${text.slice(-MAX_OUTPUT_CHARS).toWellFormed()}` : text,
    ];
    super(asWritten(parts.join('\n')).trim());
  }
}
