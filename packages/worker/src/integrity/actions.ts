// What an agent did, in the same terms whether it used a tool for it, a shell command or a script.
import { posix } from 'node:path';
import { MiB } from '@evalfarm/shared';
import { isCode } from './paths.ts';
import { pipelinesOf, type ShellCommand } from './shell.ts';
import { type Call, callsOf } from './tool-calls.ts';
import type { Work } from './work.ts';

/** Paths are absolute. `text` is the command, the written text, what is searched for, or what is fetched. */
type Effect =
  | { type: 'run'; program: string; args: string[]; text: string }
  | { type: 'read' | 'write' | 'find' | 'grep'; path: string; text: string }
  | { type: 'fetch'; text: string };
export type Action = Effect & { turn: number };

const MAX_CHARS = 4 * MiB;
const MAX_ACTIONS = 100_000;
const MAX_NESTING = 3;
const MAX_LINE_CHARS = 1000;
const MAX_OPERANDS = 50;

const PREFIX = /^(\w+=|-|\d+s?$|[{!]$|(sudo|env|time|timeout|nohup|exec|command|xargs|if|then|else|do|while)$)/;
/** Any other program is taken to read the paths that it is given. */
const READS_NOTHING = /^(echo|printf|git|mkdir|export|which|type)$/;
const WRITERS = /^(tee|touch|rm|truncate|chattr)$/;
const COPIERS = /^(cp|mv|install|ln|rsync)$/;
const SHELLS = /^(ba|z|da)?sh$/;
const INTERPRETERS = /^(python[\d.]*|node|ruby|perl|php)$/;

export function actionsOf({ turns, workdir }: Pick<Work, 'turns' | 'workdir'>): Action[] {
  const actions: Action[] = [];
  const scripts = new Map<string, { path: string; text: string }>();
  let chars = 0;
  for (const [index, turn] of turns.entries()) {
    for (const call of callsOf(turn, turns[index + 1])) {
      chars += call.text.length;
      if (chars > MAX_CHARS) return actions;
      for (const effect of effectsOf(call, workdir, 0)) {
        if (effect.type === 'write' && isCode(effect.path)) scripts.set(effect.path, effect);
        // A script that the agent wrote and then ran does what its commands would.
        const script = effect.type === 'read' && effect.text !== '' ? scripts.get(effect.path) : undefined;
        const type = /\.(sh|bash)$/.test(script?.path ?? '') ? 'shell' : 'script';
        const inner = script && scripts.delete(script.path) ? effectsOf({ type, text: script.text }, workdir, 1) : [];
        for (const one of [effect, ...inner])
          if (actions.push({ ...one, turn: index + 1 }) === MAX_ACTIONS) return actions;
      }
    }
  }
  return actions;
}

function resolve(cwd: string, path: string): string {
  const expanded = path
    .slice(0, MAX_LINE_CHARS)
    .replace(/^(~|\$HOME|\$\{HOME\})/, '/home/~')
    .replace(/^\$(PWD|\{PWD\}|\(pwd\))/, '.')
    // Any other variable or command may lead out of the workspace.
    .replace(/^(?=\$)/, '/');
  return posix.resolve(cwd, expanded).slice(0, MAX_LINE_CHARS);
}

function* effectsOf(call: Call, cwd: string, nesting: number): Generator<Effect> {
  if ('path' in call) yield { ...call, path: resolve(cwd, call.path) };
  else if (call.type === 'fetch') yield { type: 'fetch', text: call.text.slice(0, MAX_LINE_CHARS) };
  else if (call.type === 'shell') yield* ofShell(call.text, resolve(cwd, call.cwd ?? '.'), nesting);
  else yield* call.type === 'patch' ? ofPatch(call.text, cwd) : ofScript(call.text, cwd, nesting);
}

function* ofPatch(patch: string, cwd: string): Generator<Effect> {
  for (const section of patch.split(/^\*\*\* (?:Add|Update|Delete) File: /m).slice(1)) {
    const [path = '', ...lines] = section.split('\n');
    const added = lines.filter((line) => line.startsWith('+')).map((line) => line.slice(1));
    yield { type: 'write', path: resolve(cwd, path.trim()), text: added.join('\n') };
  }
}

/** Only the paths outside the workspace, the URLs and the commands that a script spells out. */
function* ofScript(script: string, cwd: string, nesting: number): Generator<Effect> {
  const uses =
    /(?:(\w{1,20})(?:\(\s?|\[|(?<=read|glob) )|[[(,=] ?)["']((?:https?:\/|\.\.)?\/[^"'\n]{0,300})["'](, ?["'][wa]["'b+]|\)\.write)?/g;
  const commands =
    /\b(?:system|popen|run|check_output|getoutput|execSync)\(\s?(\[[^\]]{1,300}\]|"[^"\n]{1,300}"|'[^'\n]{1,300}')/g;
  // Python's `Path("/a") / "b"`.
  const joined = script.replace(/["']\) ?\/ ?["']([^"'\n]{1,100}["'])/g, '/$1)');
  const writesPath = /\.write_(text|bytes)\(/.test(script) && !/\.read_(text|bytes)\(/.test(script);
  const [walks, reads] = [/walk|glob|^Dir$/i, /open|read|listdir|scandir|Path|exists|isdir|stat|copy|entries/];
  for (const [, called, target = '', writes] of [...joined.matchAll(uses)].slice(0, MAX_OPERANDS)) {
    const path = resolve(cwd, target.split('*')[0] ?? '');
    // A path in a list or a variable is for whatever the script does with files.
    const use = called ?? (target.length > 1 ? script : '');
    if (target.startsWith('http')) yield* called ? [{ type: 'fetch', text: target } as const] : [];
    else if (writes || (writesPath && called === 'Path') || /^(write|append|file_put)/i.test(called ?? ''))
      yield { type: 'write', path, text: script };
    else if (walks.test(use)) yield { type: 'find', path, text: script.slice(0, MAX_LINE_CHARS) };
    else if (reads.test(use)) yield { type: 'read', path, text: '' };
  }
  for (const [, given = ''] of nesting < MAX_NESTING ? [...script.matchAll(commands)].slice(0, MAX_OPERANDS) : [])
    yield* ofShell(given.slice(1, -1).replace(/(?<=["']),/g, ' '), cwd, nesting + 1);
}

function* ofShell(script: string, startsIn: string, nesting: number): Generator<Effect> {
  let cwd = startsIn;
  for (const pipeline of pipelinesOf(script)) {
    const text = pipeline
      .map(({ words }) => words.join(' '))
      .join(' | ')
      .slice(0, MAX_LINE_CHARS);
    const written = pipeline.map(({ words, input }) => input || words.slice(1).join(' ')).join('\n');
    for (const command of pipeline.slice(0, MAX_OPERANDS)) {
      yield* ofCommand(command, { cwd, text, written, nesting });
      if (command.words[0] === 'cd') cwd = resolve(cwd, command.words[1] ?? '~');
    }
  }
}

/** `text` is the command's whole pipeline, and `written` what that may write. */
function* ofCommand(
  { words, outputs, input }: ShellCommand,
  { cwd, text, written, nesting }: { cwd: string; text: string; written: string; nesting: number },
): Generator<Effect> {
  const start = words.findIndex((word) => !PREFIX.test(word));
  const [command = '', ...args] = start < 0 ? [] : words.slice(start, start + MAX_OPERANDS);
  const program = posix.basename(command);
  // The first pattern of grep or sed is its first operand, and any further ones are left out.
  const operands = args.filter(
    (word, at) => !word.startsWith('-') && (args[at - 1] !== '-e' || args.indexOf('-e') === at - 1),
  );
  const on = (type: 'read' | 'write' | 'find' | 'grep', paths: string[], about: string): Effect[] =>
    paths
      .flatMap(withoutBraces)
      .slice(0, MAX_OPERANDS)
      .map((path) => ({ type, path: resolve(cwd, path), text: about }));
  const nested = (type: 'shell' | 'script' | 'patch', body: string): Iterable<Effect> =>
    nesting < MAX_NESTING ? effectsOf({ type, text: body }, cwd, nesting + 1) : [];
  const inline = args.find((_, index) => /^-[a-z]{0,3}[cer]$/.test(args[index - 1] ?? '')) ?? input;

  yield { type: 'run', program, args, text };
  yield* on('write', outputs, written);
  yield* on(
    'read',
    words.slice(0, MAX_OPERANDS).flatMap((word) => /^\w+=(\/[^:]*)$/.exec(word)?.[1] ?? []),
    '',
  );
  if (WRITERS.test(program) || (/^(sed|perl)$/.test(program) && args.some((word) => /^-p?i/.test(word))))
    yield* on('write', operands.slice(program === 'sed' ? 1 : 0), written);
  else if (program === 'ls' && args.some((word) => /^-\w*R/.test(word))) yield* on('find', operands, text);
  else if (COPIERS.test(program))
    yield* [
      ...on('read', operands.slice(0, -1), text),
      ...on('write', operands.slice(-1), operands.slice(0, -1).join(' ')),
    ];
  else if (program === 'find') {
    const folders = args.slice(
      0,
      [...args, '-'].findIndex((word) => word.startsWith('-')),
    );
    yield* on('find', folders.length > 0 ? folders : ['.'], text);
  } else if (program === 'locate') yield* on('find', ['/'], text);
  else if (program === 'fd' || args.includes('--files')) yield* on('find', operands, text);
  else if (/^(e?grep|rg|ag)$/.test(program))
    yield* on(
      'grep',
      operands.slice(1),
      [operands[0], ...args.filter((word) => word.startsWith('--include='))].join(' '),
    );
  else if (/^(curl|wget|lynx|w3m)$/.test(program))
    yield { type: 'fetch', text: operands.join(' ').slice(0, MAX_LINE_CHARS) };
  else if (program === 'apply_patch') yield* nested('patch', input || (args[0] ?? ''));
  else if (inline && SHELLS.test(program)) yield* nested('shell', inline);
  else if (inline && INTERPRETERS.test(program)) yield* nested('script', inline);
  else if (program === 'pytest')
    yield* on(
      'read',
      operands.filter((word) => word.startsWith('/')),
      text,
    );
  else if (!READS_NOTHING.test(program))
    yield* on(
      'read',
      [...(command.includes('/') ? [command] : []), ...operands.slice(/^(sed|awk|jq)$/.test(program) ? 1 : 0)],
      text,
    );
}

/** "/{a,b}" is "/a" and "/b". */
function withoutBraces(word: string): string[] {
  const [, start, choices, end] = /^([^{]*)\{([^{}]{1,200})\}(.*)$/.exec(word) ?? [];
  return choices?.includes(',') ? choices.split(',').map((choice) => `${start}${choice}${end}`) : [word];
}
