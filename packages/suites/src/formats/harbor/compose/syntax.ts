// The small languages inside a Compose file: variables, env files, and commands that are written as one text.
import { UserError } from '@evalfarm/shared';

export interface Interpolation {
  valueOf(name: string): string | undefined;
  /** Gets each variable that is used with no value and no default. It becomes an empty text. */
  onUnset(name: string): void;
  /** The error for a variable that is marked as required, and has no value. */
  missing(name: string): Error;
}

/** Fills in `$NAME`, and `${NAME}` with any of Compose's operators. `$$` is a dollar sign. */
export function interpolate(text: string, variables: Interpolation, place: string): string {
  let filled = '';
  for (let rest = text; ; ) {
    const found = /\$(?:(\$)|([a-z_]\w*)|\{)/i.exec(rest);
    if (!found) return filled + rest;
    const [mark, dollar, name] = found;
    const start = found.index + mark.length;
    const end = dollar || name ? start : endOfBraces(rest, start);
    const expression = name ?? rest.slice(start, end - 1);
    filled += rest.slice(0, found.index) + (dollar ?? evaluate(end > 0 ? expression : '', variables, place));
    rest = rest.slice(end);
  }
}

/** The position after the brace that closes one before `start`, or 0 if there is none. */
function endOfBraces(text: string, start: number): number {
  let depth = 1;
  for (const { 0: brace, index } of text.slice(start).matchAll(/[{}]/g)) {
    depth += brace === '{' ? 1 : -1;
    if (depth === 0) return start + index + 1;
  }
  return 0;
}

function evaluate(expression: string, variables: Interpolation, place: string): string {
  const [, name, colon, operator, word = ''] = /^([a-z_]\w*)(?:(:?)([-+?])(.*))?$/is.exec(expression) ?? [];
  if (!name) throw new UserError(`${place}: a variable is not written as \${NAME}. Write $$ for a dollar sign.`);
  const value = variables.valueOf(name);
  const isSet = colon ? Boolean(value) : value !== undefined;
  if (operator === '+') return isSet ? interpolate(word, variables, place) : '';
  if (isSet) return value as string;
  if (operator === '-') return interpolate(word, variables, place);
  if (operator === '?') throw variables.missing(name);
  variables.onUnset(name);
  return '';
}

const ENV_LINE =
  /[ \t]*(?:(?:export[ \t]+)?([\w.[\]-]+)[ \t]*(?:[=:][ \t]*(?:'([^']*)'|"((?:\\.|[^"\\])*)"|(?!["'])([^\n]*)))?)?[ \t]*(?:#[^\n]*)?(?:\n|$)/sy;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', $: '$$', '"': '"', '\\': '\\' };

/** A later line can use the variables of an earlier one. */
export function parseEnvFile(text: string, outer: Interpolation, place: string): Record<string, string> {
  const env = new Map<string, string>();
  const variables = { ...outer, valueOf: (name: string) => outer.valueOf(name) ?? env.get(name) };
  for (let position = 0; position < text.length; position = ENV_LINE.lastIndex) {
    ENV_LINE.lastIndex = position;
    const line = ENV_LINE.exec(text);
    if (!line) throw new UserError(`${place}: line ${text.slice(0, position).split('\n').length}: expected NAME=VALUE`);
    const [, name, literal, quoted, bare] = line;
    if (!name) continue;
    const written =
      quoted?.replace(/\\(.)/g, (all, letter) => ESCAPES[letter] ?? all) ?? bare?.replace(/\s+#.*/, '').trim();
    const value = literal ?? (written === undefined ? outer.valueOf(name) : interpolate(written, variables, place));
    if (value !== undefined) env.set(name, value);
  }
  return Object.fromEntries(env);
}

const WORDS = /\s*((?:[^\s'"\\;&|<>]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+)/gsy;

/**
 * Splits a command at spaces, with quotes and backslashes. No shell runs it, and Compose drops whatever follows an
 * operator such as `&&`. Undefined if a quote is not closed.
 */
export function splitWords(command: string): string[] | undefined {
  if (!/^\s*($|[;&|<>])/.test(command.replace(WORDS, ''))) return undefined;
  return [...command.matchAll(WORDS)].map(([, word = '']) =>
    word.replace(
      /\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)"/gs,
      (_all, escaped, literal, quoted) => escaped ?? literal ?? quoted.replace(/\\(.)/gs, '$1'),
    ),
  );
}
