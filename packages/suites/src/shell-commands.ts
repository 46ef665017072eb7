// Reads a shell script far enough to tell which commands it runs, and in which folder. It runs nothing.
import { posix } from 'node:path';

export interface ShellCommand {
  /** Without quotes and redirections, and from the program's name on. */
  words: string[];
  /** An absolute path. */
  folder: string;
}

/** Stands for a folder that only running the script would tell, such as `~` or `$(mktemp -d)`. */
const UNKNOWN_FOLDER = '/dev/null/unknown';

const WORD = String.raw`(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\((?:[^()]|\([^()]*\))*\)|\x60[^\x60]*\x60|[^\s;&|()<>])+`;
const TOKEN = new RegExp(String.raw`#[^\n]*|(?:\d|&)?[<>]+&?[ \t]*(?:${WORD})?|([\n;&|()])|(${WORD})`, 'gs');
const HERE_DOCUMENT = /(?<!<|sh[ \t]*)<<-?[ \t]*['"]?(\w+)['"]?([^\n]*\n).*?^\t*\1$/gms;
const BEFORE_PROGRAM = /^(\w+=.*|if|then|elif|else|while|until|do|[!{])$/s;
const RUNS_SCRIPT = /(^|\/)((ba|da|z)?sh|su|runuser)$/;

export function shellCommands(script: string, start: string): ShellCommand[] {
  const commands: ShellCommand[] = [];
  let shell = { folder: start, previous: start, pushed: [] as string[] };
  const outerShells: (typeof shell)[] = [];
  let words: string[] = [];

  const endCommand = (): void => {
    const [program, ...args] = words;
    const { folder, previous, pushed } = shell;
    const target = args.find((arg) => !/^-./.test(arg)) ?? '~';
    const next = /^(-|\$\{?OLDPWD\}?)$/.test(target) ? previous : resolvePath(folder, target);
    const scriptFlag = words.findIndex((word) => /^-[a-z]*c$/.test(word));
    if (program === 'cd') shell = { folder: next, previous: folder, pushed };
    else if (program === 'pushd') shell = { folder: next, previous: folder, pushed: [folder, ...pushed] };
    else if (program === 'popd') shell = { folder: pushed[0] ?? folder, previous: folder, pushed: pushed.slice(1) };
    else if (scriptFlag > 0 && words.slice(0, scriptFlag).some((word) => RUNS_SCRIPT.test(word)))
      commands.push(...shellCommands(words[scriptFlag + 1] ?? '', folder));
    else if (program) commands.push({ words, folder });
    words = [];
  };

  for (const [, operator, word] of script.replaceAll('\\\n', ' ').replace(HERE_DOCUMENT, '$2').matchAll(TOKEN)) {
    if (word && (words.length > 0 || !BEFORE_PROGRAM.test(word))) words.push(unquoted(word));
    if (operator) endCommand();
    if (operator === '(') outerShells.push(shell);
    if (operator === ')') shell = outerShells.pop() ?? shell;
  }
  endCommand();
  return commands;
}

/** The absolute path that a word names, for a command that runs in `folder`. */
export function resolvePath(folder: string, word: string): string {
  const path = word.replace(/^\$(PWD\b|\{PWD\}|\(pwd\))/, '.');
  return /^~|[$`]/.test(path) ? UNKNOWN_FOLDER : posix.resolve(folder, path);
}

function unquoted(word: string): string {
  return word.replace(
    /\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)"/gs,
    (_, escaped, single, double) => escaped ?? single ?? double.replace(/\\(["\\$`])/g, '$1'),
  );
}
