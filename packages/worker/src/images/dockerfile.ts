// The little of a Dockerfile's syntax that a build needs.
import { tryJson } from '@evalfarm/shared';

interface Instruction {
  /** In upper case. */
  keyword: string;
  /** With continued lines joined. */
  args: string;
  /** Where the keyword ends in the Dockerfile. */
  argsAt: number;
}

/** The images that its stages start from, as far as they are named without a variable or a platform. */
export function baseImagesOf(dockerfile: string): string[] {
  const stages = new Set(['scratch']);
  const bases = new Set<string>();
  for (const { args } of instructionsOf(dockerfile).filter(({ keyword }) => keyword === 'FROM')) {
    const [base = '', ...rest] = args.split(/\s+/);
    if (/^\w[\w./:@-]*$/.test(base) && !stages.has(base.toLowerCase())) bases.add(base);
    if (rest.at(-2)?.toUpperCase() === 'AS') stages.add(String(rest.at(-1)).toLowerCase());
  }
  return [...bases];
}

/** Puts `prefix` before each RUN command that a POSIX shell runs. */
export function prefixShellCommands(dockerfile: string, prefix: string): string {
  const positions: number[] = [];
  const isPosixByStage = new Map<string, boolean>();
  let stage = '';
  for (const { keyword, args, argsAt } of instructionsOf(dockerfile)) {
    if (keyword === 'FROM') {
      const words = args.toLowerCase().split(/\s+/);
      const inherited = isPosixByStage.get(words[0] as string);
      stage = words.at(-2) === 'as' ? (words.at(-1) as string) : '';
      isPosixByStage.set(stage, inherited ?? true);
    }
    if (keyword === 'SHELL') isPosixByStage.set(stage, /["/](ba|da|a|k|z)?sh"/.test(args));
    const isShellForm = args !== '' && !args.startsWith('--') && !Array.isArray(tryJson(args));
    if (keyword === 'RUN' && isShellForm && isPosixByStage.get(stage)) positions.push(argsAt);
  }
  return [0, ...positions].map((from, index) => dockerfile.slice(from, positions[index])).join(` ${prefix}`);
}

function instructionsOf(written: string): Instruction[] {
  // A byte order mark, read as Latin-1, becomes as many spaces, so that positions stay right.
  const dockerfile = written.replace(/^\xef\xbb\xbf/, '   ');
  const directives = /^(\s*#\s*\w+\s*=.*\r?\n)*/.exec(dockerfile)?.[0] ?? '';
  const continuation = /#\s*escape\s*=\s*`/i.test(directives) ? /`\s*$/ : /\\\s*$/;
  const instructions: Instruction[] = [];
  let open: Instruction | undefined;
  for (const { 0: line, index } of dockerfile.matchAll(/[^\n]+/g)) {
    if (/^\s*(#|$)/.test(line)) continue;
    const head = open ? '' : (/^\s*[a-z]*/i.exec(line)?.[0] as string);
    const instruction = open ?? { keyword: head.trim().toUpperCase(), args: '', argsAt: index + head.length };
    if (!open) instructions.push(instruction);
    instruction.args += line.slice(head.length).replace(continuation, '');
    open = continuation.test(line) ? instruction : undefined;
  }
  return instructions.map((one) => ({ ...one, args: one.args.trim() }));
}
