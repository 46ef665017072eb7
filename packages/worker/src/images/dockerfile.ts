// The little of a Dockerfile's syntax that a build needs. The text is read as Latin-1, which keeps every byte as it is.
import { tryJson } from '@evalfarm/shared';

export interface Instruction {
  /** In upper case. */
  keyword: string;
  line: number;
  /** Such as `--from=build`. */
  flags: string[];
  /** What follows the flags, with continued lines joined. */
  args: string;
  /** Where the keyword and its flags end in the Dockerfile. */
  argsAt: number;
  /** Each one's text, without the line that ends it, and where that text starts. */
  heredocs: { text: string; at: number }[];
}

const DIRECTIVES = /^(\xef\xbb\xbf)?([ \t]*#[ \t]*\w+[ \t]*=.*\r?\n)*/;
const SYNTAX = /#[ \t]*syntax[ \t]*=[ \t]*(\S+).*/i;
const WORD = String.raw`(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+`;
const FLAGS = new RegExp(String.raw`^(?:\s+--${WORD})*`);
const POSIX_SHELL = /(^|["/ ])(ba|da|a|k|z)?sh("|\s|$)/;

/** Splits at the spaces that are outside quotes. The quotes stay. */
export function wordsOf(text: string): string[] {
  return text.match(new RegExp(WORD, 'g')) ?? [];
}

/** The image that `# syntax=` names, which BuildKit runs to read the Dockerfile. */
export function frontendOf(dockerfile: string): string | undefined {
  return SYNTAX.exec(DIRECTIVES.exec(dockerfile)?.[0] ?? '')?.[1];
}

/** The line moves below the other directives, as an empty comment, so that they still count and line numbers stay. */
export function withoutFrontend(dockerfile: string): string {
  return dockerfile.replace(DIRECTIVES, (all) =>
    SYNTAX.test(all) ? `${all.replace(new RegExp(`${SYNTAX.source}\\r?\\n`, 'i'), '')}#\n` : all,
  );
}

/** Puts `prefix` before each RUN command that a POSIX shell runs, and gives that RUN the flag. */
export function prefixShellCommands(dockerfile: string, prefix: string, flag?: string): string {
  const insertions: [at: number, text: string][] = [];
  const isPosixByStage = new Map<string, boolean>();
  let stage = '';
  for (const instruction of instructionsOf(dockerfile)) {
    const { keyword, args, argsAt } = instruction;
    if (keyword === 'FROM') {
      const words = args.toLowerCase().split(/\s+/);
      const inherited = isPosixByStage.get(words[0] as string);
      stage = words.at(-2) === 'as' ? (words.at(-1) as string) : '';
      isPosixByStage.set(stage, inherited ?? true);
    }
    if (keyword === 'SHELL') isPosixByStage.set(stage, POSIX_SHELL.test(args));
    const at = keyword === 'RUN' ? startOfShellCommand(instruction, isPosixByStage.get(stage)) : undefined;
    if (at === undefined) continue;
    if (flag) insertions.push([argsAt, ` ${flag}`]);
    insertions.push([at, at === argsAt ? ` ${prefix}` : `${prefix} `]);
  }
  const pieces = insertions.map(([at, text], index) => dockerfile.slice(insertions[index - 1]?.[0] ?? 0, at) + text);
  return pieces.join('') + dockerfile.slice(insertions.at(-1)?.[0] ?? 0);
}

function startOfShellCommand({ args, argsAt, heredocs }: Instruction, isPosix = false): number | undefined {
  if (args === '' || isJsonList(args)) return undefined;
  const [script] = heredocs;
  if (!script || !/^\d*<<-?\s*\S+$/.test(args)) return isPosix ? argsAt : undefined;
  // A heredoc with no command is itself the script, and may name its interpreter.
  const shebang = /^\t*#!.*\r?\n/.exec(script.text)?.[0] ?? '';
  const isShell = shebang ? POSIX_SHELL.test(shebang) : isPosix;
  return isShell && script.text.length > shebang.length ? script.at + shebang.length : undefined;
}

export function instructionsOf(written: string): Instruction[] {
  // A byte order mark becomes as many spaces, so that positions stay right.
  const dockerfile = written.replace(/^\xef\xbb\xbf/, '   ');
  const continuation = /#\s*escape\s*=\s*`/i.test(DIRECTIVES.exec(dockerfile)?.[0] ?? '') ? /`\s*$/ : /\\\s*$/;
  const lines = [...dockerfile.matchAll(/[^\n]*\n|[^\n]+/g)].map(({ 0: text, index: at }) => ({
    text: text.replace(/\r?\n$/, ''),
    at,
  }));
  const instructions: Instruction[] = [];
  let parts: { text: string; at: number; line: number }[] = [];
  for (let next = 0; next < lines.length; ) {
    const { text, at } = lines[next++] as (typeof lines)[number];
    const isBlank = /^\s*(#|$)/.test(text);
    if (!isBlank) parts.push({ text: text.replace(continuation, ''), at, line: next });
    if (parts.length === 0 || ((isBlank || continuation.test(text)) && next < lines.length)) continue;
    const instruction = joinLines(parts);
    parts = [];
    instructions.push(instruction);
    for (const { endsIt, isCertain } of heredocMarks(instruction)) {
      const end = lines.findIndex((line, index) => index >= next && endsIt(line.text));
      if (end < 0 && !isCertain) continue;
      const start = lines[next]?.at ?? dockerfile.length;
      instruction.heredocs.push({ text: dockerfile.slice(start, lines[end]?.at), at: start });
      next = end < 0 ? lines.length : end + 1;
    }
  }
  return instructions;
}

function joinLines(parts: { text: string; at: number; line: number }[]): Instruction {
  const joined = parts.map(({ text }) => text).join('');
  const head = /^\s*[a-z]*/i.exec(joined)?.[0] as string;
  const flags = FLAGS.exec(joined.slice(head.length))?.[0] as string;
  let [offset, argsAt] = [head.length + flags.length, 0];
  for (const { text, at } of parts) {
    argsAt = at + offset;
    if (offset <= text.length) break;
    offset -= text.length;
  }
  const args = joined.slice(head.length + flags.length).trim();
  return {
    keyword: head.trim().toUpperCase(),
    line: parts[0]?.line ?? 0,
    flags: wordsOf(flags),
    args,
    argsAt,
    heredocs: [],
  };
}

/** `<< 2` may be a shift in a shell's arithmetic, so with a space it is a heredoc only if a later line ends it. */
function heredocMarks({ keyword, args }: Instruction): { endsIt(line: string): boolean; isCertain: boolean }[] {
  if (!['RUN', 'COPY', 'ADD', 'ONBUILD'].includes(keyword) || isJsonList(args)) return [];
  const words = wordsOf(args);
  return words.flatMap((word, index) => {
    const [, dash, joinedName] = /^\d*<<(-?)([^<]*)$/.exec(word) ?? [];
    if (dash === undefined) return [];
    const name = (joinedName || words[index + 1])?.replace(/["'\\]/g, '');
    const endsIt = (line: string): boolean => (dash ? line.replace(/^\t+/, '') : line) === name;
    return [{ endsIt, isCertain: /^["']?[a-z_]/i.test(joinedName ?? '') }];
  });
}

function isJsonList(args: string): boolean {
  return Array.isArray(tryJson(args));
}
