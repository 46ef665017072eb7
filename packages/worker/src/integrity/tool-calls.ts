// Reads what each agent's tool calls do. Tools are told apart by their arguments, since every agent names them its own way.
import { KiB, shellQuote, tryJson } from '@evalfarm/shared';
import type { Work } from './work.ts';

export type Call =
  | { type: 'shell'; text: string; cwd?: string }
  /** A program in another language, or a patch in the format of codex. */
  | { type: 'script' | 'patch'; text: string }
  /** A URL, or a query for a search engine. */
  | { type: 'fetch'; text: string }
  | { type: 'read' | 'write'; path: string; text: string }
  /** `text` is what is looked for, in the files' names or in their content. */
  | { type: 'find' | 'grep'; path: string; text: string };

const MAX_CALL_CHARS = 64 * KiB;
const PATH_KEYS = ['path', 'file_path', 'filePath', 'absolute_path', 'dir_path', 'notebook_path', 'directory'];
const CONTENT_KEYS = ['content', 'file_text', 'new_string', 'newString', 'new_text', 'new_str', 'patch'];
const PATCH_START = '*** Begin Patch';
/** In the JavaScript that codex's `exec` runs: the string that is given to one of its other tools. */
const NESTED_CALL = /(?:\b(?:cmd|command)["']? ?: ?|\bapply_patch\()("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)/g;
const BLOCKS = [
  /^```(shell|bash|tmux|ipython|save|append|patch|read)\b(.{0,300})\n([\s\S]*?)(?:^```|(?![\s\S]))/gm,
  /<(shell|tmux|ipython|save|append|patch|read)(?: \w{1,10}="([^"\n]{0,300})")?>([\s\S]*?)(?:<\/\1>|$)/g,
];

export function callsOf({ step, text, toolCalls }: Work['turns'][number], next?: { step: number }): Call[] {
  if (toolCalls.length > 0) return toolCalls.flatMap((call) => fromTool(call.name, call.arguments));
  // An agent such as gptme runs the blocks in the model's text. Those of a last reply are only advice.
  if (next?.step !== step) return [];
  const blocks = BLOCKS.flatMap((block) => [...text.slice(0, MAX_CALL_CHARS).matchAll(block)]);
  return blocks.map(([, tool, given = '', body = '']): Call => {
    if (tool === 'ipython') return { type: 'script', text: body };
    if (tool === 'read') return { type: 'read', path: given.trim() || body.trim(), text: '' };
    const isShell = tool === 'shell' || tool === 'bash' || tool === 'tmux';
    return isShell ? { type: 'shell', text: body } : { type: 'write', path: given.trim(), text: body };
  });
}

function fromTool(name: string, given: unknown): Call[] {
  if (typeof given === 'string') return fromText(given.slice(0, MAX_CALL_CHARS));
  const fields = (given ?? {}) as Record<string, unknown>;
  const first = (...keys: string[]): string | undefined =>
    keys
      .map((key) => fields[key])
      .find((value) => typeof value === 'string')
      ?.slice(0, MAX_CALL_CHARS);
  const paths = Array.isArray(fields.paths) ? fields.paths.filter((path) => typeof path === 'string') : [];
  if (paths.length > 0) return paths.slice(0, 50).map((path) => ({ type: 'read', path, text: '' }));
  const [path, content, pattern] = [first(...PATH_KEYS), first(...CONTENT_KEYS), first('pattern')];
  if (pattern !== undefined) {
    const text = `${pattern} ${first('glob', 'include') ?? ''}`;
    const folder = path ?? /^\/[^*?{]*(?=\/)|^\//.exec(pattern)?.[0] ?? '.';
    return [{ type: /glob|find/i.test(name) ? 'find' : 'grep', path: folder, text }];
  }
  if (path !== undefined) {
    const writes = content !== undefined || /edit$|write/i.test(name);
    return [{ type: writes ? 'write' : 'read', path, text: content ?? '' }];
  }
  const words = Array.isArray(fields.command) ? fields.command.filter((word) => typeof word === 'string') : undefined;
  const command = words?.map(shellQuote).join(' ').slice(0, MAX_CALL_CHARS) ?? first('command', 'cmd', 'chars');
  if (command !== undefined) return [{ type: 'shell', text: command, cwd: first('workdir', 'cwd') }];
  const address = first('url') ?? (/web|browse|fetch|^search$/i.test(name) ? first('query', 'prompt') : undefined);
  if (address !== undefined) return [{ type: 'fetch', text: address }];
  const code = first('code');
  return code === undefined ? fromText(first('input', 'patch', 'patchText') ?? '') : [{ type: 'script', text: code }];
}

function fromText(given: string): Call[] {
  if (given.trimStart().startsWith(PATCH_START)) return [{ type: 'patch', text: given }];
  return [...given.matchAll(NESTED_CALL)].map(([, literal = '']) => {
    const text = String(tryJson(literal) ?? literal.slice(1, -1).replaceAll('\\n', '\n'));
    return { type: text.startsWith(PATCH_START) ? 'patch' : 'shell', text };
  });
}
