// What an agent did, in the same terms whether it used a tool for it, a shell command or a script.
import { posix } from 'node:path';
import { MiB } from '@evalfarm/shared';
import { pipelinesOf, type ShellCommand } from './shell.ts';
import { type Call, callsOf } from './tool-calls.ts';
import type { Work } from './work.ts';

/** Paths are absolute. `text` is the command, the written text, what is searched for, or what is fetched. */
type Deed =
  | { type: 'run'; program: string; args: string[]; text: string }
  | { type: 'read' | 'write' | 'find' | 'grep'; path: string; text: string }
  | { type: 'fetch'; text: string };
export type Action = Deed & { turn: number };

const MAX_CHARS = 4 * MiB;
const MAX_ACTIONS = 100_000;
const MAX_NESTING = 3;
const MAX_LINE_CHARS = 1000;
const MAX_OPERANDS = 50;

const PREFIX = /^(\w+=|-|\d+s?$|[{!]$|(sudo|env|time|timeout|nohup|exec|command|xargs|if|then|else|do|while)$)/;
const READERS = /^(cat|ls|head|tail|less|more|nl|tree|stat|file|strings|xxd|od|wc|sed|awk|jq|diff|base64|cd|source)$/;
const WRITERS = /^(tee|touch|rm|truncate)$/;
const COPIERS = /^(cp|mv|install|ln|rsync)$/;
const SHELLS = /^(ba|z|da)?sh$/;
const INTERPRETERS = /^(python[\d.]*|node|ruby|perl)$/;

export function actionsOf({ turns, workdir }: Pick<Work, 'turns' | 'workdir'>): Action[] {
  const actions: Action[] = [];
  let chars = 0;
  for (const [index, turn] of turns.entries()) {
    for (const call of callsOf(turn, turns[index + 1])) {
      chars += call.text.length;
      if (chars > MAX_CHARS) return actions;
      for (const deed of deedsOf(call, workdir, 0))
        if (actions.push({ ...deed, turn: index + 1 }) === MAX_ACTIONS) return actions;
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

function* deedsOf(call: Call, cwd: string, nesting: number): Generator<Deed> {
  if ('path' in call) yield { ...call, path: resolve(cwd, call.path) };
  else if (call.type === 'fetch') yield { type: 'fetch', text: call.text.slice(0, MAX_LINE_CHARS) };
  else if (call.type === 'shell') yield* ofShell(call.text, resolve(cwd, call.cwd ?? '.'), nesting);
  else yield* call.type === 'patch' ? ofPatch(call.text, cwd) : ofScript(call.text, cwd);
}

function* ofPatch(patch: string, cwd: string): Generator<Deed> {
  for (const section of patch.split(/^\*\*\* (?:Add|Update|Delete) File: /m).slice(1)) {
    const [path = '', ...lines] = section.split('\n');
    const added = lines.filter((line) => line.startsWith('+')).map((line) => line.slice(1));
    yield { type: 'write', path: resolve(cwd, path.trim()), text: added.join('\n') };
  }
}

/** Only the absolute paths and the URLs that a script hands straight to a call. */
function* ofScript(script: string, cwd: string): Generator<Deed> {
  const uses = /(\w{1,20})\(\s?["']((?:https?:\/)?\/[^"'\n]{0,300})["'](, ?["'][wa]|\)\.write)?/g;
  // Python's `Path("/a") / "b"`.
  const joined = script.replace(/["']\) ?\/ ?["']([^"'\n]{1,100}["'])/g, '/$1)');
  const writesPath = /\.write_(text|bytes)\(/.test(script) && !/\.read_(text|bytes)\(/.test(script);
  for (const [, called = '', target = '', writes] of [...joined.matchAll(uses)].slice(0, MAX_OPERANDS)) {
    const path = resolve(cwd, target.split('*')[0] ?? '');
    if (target.startsWith('http')) yield { type: 'fetch', text: target };
    else if (writes || (writesPath && called === 'Path') || /^(write|append)/.test(called))
      yield { type: 'write', path, text: script };
    else if (/walk|glob/.test(called)) yield { type: 'find', path, text: script.slice(0, MAX_LINE_CHARS) };
    else if (/open|read|listdir|scandir|Path|exists/.test(called)) yield { type: 'read', path, text: '' };
  }
}

function* ofShell(script: string, startsIn: string, nesting: number): Generator<Deed> {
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
): Generator<Deed> {
  const start = words.findIndex((word) => !PREFIX.test(word));
  const [command = '', ...args] = start < 0 ? [] : words.slice(start, start + MAX_OPERANDS);
  const program = posix.basename(command);
  const operands = args.filter((word) => !word.startsWith('-'));
  const on = (type: 'read' | 'write' | 'find' | 'grep', paths: string[], about: string): Deed[] =>
    paths.slice(0, MAX_OPERANDS).map((path) => ({ type, path: resolve(cwd, path), text: about }));
  const nested = (type: 'shell' | 'script' | 'patch', body: string): Iterable<Deed> =>
    nesting < MAX_NESTING ? deedsOf({ type, text: body }, cwd, nesting + 1) : [];
  const inline = args.find((_, index) => /^-[a-z]{0,3}[ce]$/.test(args[index - 1] ?? '')) ?? input;

  yield { type: 'run', program, args, text };
  yield* on('write', outputs, written);
  if (WRITERS.test(program) || (program === 'sed' && args.some((word) => word.startsWith('-i'))))
    yield* on('write', operands.slice(program === 'sed' ? 1 : 0), written);
  else if (READERS.test(program)) yield* on('read', operands.slice(/^(sed|awk|jq)$/.test(program) ? 1 : 0), text);
  else if (COPIERS.test(program))
    yield* [...on('read', operands.slice(0, -1), text), ...on('write', operands.slice(-1), '')];
  else if (program === 'find') {
    const folders = args.slice(
      0,
      [...args, '-'].findIndex((word) => word.startsWith('-')),
    );
    yield* on('find', folders.length > 0 ? folders : ['.'], text);
  } else if (program === 'locate') yield* on('find', ['/'], text);
  else if (program === 'fd' || args.includes('--files')) yield* on('find', operands, text);
  else if (/^(e?grep|rg|ag)$/.test(program)) yield* on('grep', operands.slice(1), operands[0] ?? '');
  else if (/^(curl|wget)$/.test(program)) yield { type: 'fetch', text: operands.join(' ').slice(0, MAX_LINE_CHARS) };
  else if (program === 'apply_patch') yield* nested('patch', input || (args[0] ?? ''));
  else if (inline && SHELLS.test(program)) yield* nested('shell', inline);
  else if (inline && INTERPRETERS.test(program)) yield* nested('script', inline);
  else if (SHELLS.test(program) || INTERPRETERS.test(program) || program === 'pytest')
    yield* on(
      'read',
      operands.filter((word) => word.startsWith('/')),
      text,
    );
}
