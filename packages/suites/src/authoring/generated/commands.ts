// Programs that are commands. Each input is a process of its own, and a batch of them is one call to the container.
import { posix } from 'node:path';
import { shellQuote } from '@evalfarm/shared/text';
import { allOf, type Comparison, howItEnded, sameText, verdict } from '../compare.ts';
import { newMark } from '../driver.ts';
import scriptDriver from '../drivers/run_script.py?raw';
import { type Program, REPEATABLE_ENV, runBatch, untilGap } from './program.ts';

export interface CommandRun {
  args?: string[];
  stdin?: string;
  env?: Record<string, string>;
  /** Written before the command starts. Null removes a file or folder. */
  files?: Record<string, string | null>;
  /** Files to read once it has ended. */
  read?: string[];
}

/** A text alone is the command's stdin. */
export type CommandInput = string | CommandRun;

export interface CommandOutput {
  stdout: string;
  stderr: string;
  exitCode: number;
  /** Those of `read`. A missing one is null. */
  files: Record<string, string | null>;
}

/** A text alone is the stdout of a command that exits with 0. */
export type ExpectedOutput = string | Partial<CommandOutput>;

export type CommandProgram = Program<CommandInput, CommandOutput, ExpectedOutput>;

function runOf(input: CommandInput): CommandRun {
  return typeof input === 'string' ? { stdin: input } : input;
}

/** The wording of stderr is seldom specified, so it is not compared. */
export function sameOutput(
  actual: CommandOutput,
  expected: ExpectedOutput,
  sameStdout: (actual: CommandOutput, expected: string) => Comparison = sameText,
): Comparison {
  const { stdout = '', exitCode = 0, files = {} } = typeof expected === 'string' ? { stdout: expected } : expected;
  const sameFile = ([path, text]: [string, string | null]): Comparison => {
    const found = actual.files[path] ?? null;
    if (found === null || text === null)
      return verdict(found === text, `${path} ${found === null ? 'is missing' : 'exists'}`);
    const { score, reason } = sameText(found, text);
    return verdict(score === 1, `${path}: ${reason}`);
  };
  return allOf(
    verdict(actual.exitCode === exitCode, `expected exit ${exitCode}, got ${howItEnded(actual)}`),
    sameStdout(actual, stdout),
    ...Object.entries(files).map(sameFile),
  );
}

/** The shell commands that write these files. */
export function writeFiles(files: Record<string, string | null>): string[] {
  return Object.entries(files).map(([path, text]) => {
    const [file, folder] = [shellQuote(path), posix.dirname(path)];
    if (text === null) return `rm -rf -- ${file}`;
    const makeFolder = folder === '.' ? '' : `[ -d ${shellQuote(folder)} ] || mkdir -p -- ${shellQuote(folder)}; `;
    return `${makeFolder}printf %s ${shellQuote(text)} > ${file}${text.startsWith('#!') ? `; chmod +x -- ${file}` : ''}`;
  });
}

/** Any shell command. An input's `args` are added to its end. */
export function command(line: string): CommandProgram {
  return {
    async run({ exec }, inputs, timeoutMs) {
      const mark = newMark();
      const runs = inputs.map(runOf);
      // Marks cut stdout into fields: the output, the exit code, stderr, each file that is read, and the input's number.
      const cut = (kind: string): string => `printf '\\n%s\\n' "${mark}${kind}"`;
      const script = runs.flatMap(({ args = [], stdin = '', env = {}, files = {}, read = [] }, index) => [
        ...writeFiles(files),
        `errors=$(printf %s ${shellQuote(stdin)} | (`,
        ...Object.entries(env).map(([name, value]) => `export ${shellQuote(`${name}=${value}`)}`),
        `eval ${shellQuote([line.trim(), ...args.map(shellQuote)].join(' '))}) 2>&1 >&3 3>&-)`,
        `${cut('$?')}; printf %s "$errors"`,
        ...read
          .map(shellQuote)
          .map((path) => `if [ -f ${path} ]; then ${cut('file')}; cat -- ${path}; else ${cut('none')}; fi`),
        cut(`end ${index}`),
      ]);
      const stdin = ['exec 3>&1', ...script, ''].join('\n');
      const result = await exec('exec sh', { stdin, env: REPEATABLE_ENV, timeoutMs });
      const ended = result.stdout.split(new RegExp(`\\n${mark}end (\\d+)\\n`));
      const reports = runs.slice(0, (ended.length - 1) / 2).map(({ read = [] }, position): [number, CommandOutput] => {
        const [stdout = '', code, stderr = '', ...rest] = `${ended[2 * position]}`.split(
          new RegExp(`\\n${mark}(\\w+)\\n`),
        );
        const files = read.map((path, at) => [path, rest[2 * at] === 'file' ? rest[2 * at + 1] : null]);
        return [
          Number(ended[2 * position + 1]),
          { stdout, stderr, exitCode: Number(code), files: Object.fromEntries(files) },
        ];
      });
      return { outputs: untilGap(reports), result };
    },
    compare: (actual, expected) => sameOutput(actual, expected),
  };
}

/** Like `command('python3 PATH')`, and several times quicker: Python starts once, and forks for each input. */
export function pythonScript(path: string): CommandProgram {
  return {
    run: (shell, inputs, timeoutMs) =>
      runBatch(shell, ['python3', '-c', scriptDriver], { path, runs: inputs.map(runOf) }, timeoutMs),
    compare: (actual, expected) => sameOutput(actual, expected),
  };
}

/** For a command that keeps state. An input is a list of runs, of which the first should reset that state. */
export function sequence(program: CommandProgram): Program<CommandInput[], CommandOutput[], ExpectedOutput[]> {
  return {
    async run(shell, inputs, timeoutMs) {
      const { outputs: left, result } = await program.run(shell, inputs.flat(), timeoutMs);
      const outputs: CommandOutput[][] = [];
      for (const { length } of inputs) {
        if (left.length < length) break;
        outputs.push(left.splice(0, length));
      }
      return { outputs, result };
    },
    compare: (actual, expected) =>
      allOf(
        ...actual.map((output, index) => {
          const { score, reason } = program.compare(output, expected[index] ?? '');
          return verdict(score === 1, `run ${index + 1}: ${reason}`);
        }),
      ),
  };
}
