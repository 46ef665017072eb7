// Reads a task's scripts: mends those that were saved on Windows, and finds out how its verifier behaves.
import { posix } from 'node:path';
import { type FileSet, UserError } from '@evalfarm/shared';
import type { VerifierTraits } from '../check-data.ts';

/** Texts are read as Latin-1, which keeps every byte. */
const BOM = /^\xef\xbb\xbf/;
/** Their interpreters read either line ending. */
const SOURCE_FILE = /\.(py|[cm]?[jt]s|json|toml|ya?ml|md|ini|cfg)$|(^|\/)requirements[^/]*\.txt$/;
/** What stands before a file's path where a shell runs that file. */
const RUNS = String.raw`(?:^|[;&|({!]|(?<![\w.-])(?:bash|sh|source|exec|if|then|else|do|time|timeout \S+)\s)[ \t]*(?:\. )?`;

function textsOf(files: FileSet): Map<string, string> {
  const texts = [...files].flatMap(([path, entry]): [string, string][] =>
    'bytes' in entry && !entry.bytes.includes(0) ? [[path, entry.bytes.toString('latin1')]] : [],
  );
  return new Map(texts);
}

function isScript(path: string, text: string): boolean {
  return /\.(ba)?sh$/.test(path) || text.replace(BOM, '').startsWith('#!');
}

/** A few CRs further down may be meant, as in a here-document. */
function hasCrlf(text: string): boolean {
  const lines = text.split('\n').slice(0, -1);
  return lines[0]?.endsWith('\r') || lines.filter((line) => line.endsWith('\r')).length > lines.length / 2;
}

function runs(script: string, path: string): boolean {
  const name = posix.basename(path).replace(/\W/g, '\\$&');
  const folder = String.raw`(?:(?:\$\(.*\))?[^\s;&|]*/)?`;
  return (
    script.includes(posix.basename(path)) &&
    new RegExp(`${RUNS}[ \\t]*(?:-\\w+ +)*["']?${folder}${name}(?![\\w.])`, 'm').test(script)
  );
}

/**
 * Takes CRLF line endings and a byte order mark, with which no shell can run a script, out of `entry` and the scripts
 * that it runs. Other scripts may be a test's data, and are mended only if `entry` had CRLF too.
 */
export function withUnixScripts(files: FileSet, entry: string): FileSet {
  const texts = textsOf(files);
  const scripts = [...texts].filter(([path, text]) => isScript(path, text));
  const isAllCrlf = hasCrlf(texts.get(entry) ?? '');
  const toMend = new Map(scripts.filter(([path]) => isAllCrlf || path === entry));
  const mended = new Map(files);
  // The loop also visits the scripts that it adds.
  for (const [path, text] of toMend) {
    const unix = (hasCrlf(text) ? text.replaceAll('\r\n', '\n') : text).replace(BOM, '');
    if (unix !== text) mended.set(path, { ...files.get(path), bytes: Buffer.from(unix, 'latin1') });
    for (const [other, otherText] of scripts) if (!toMend.has(other) && runs(unix, other)) toMend.set(other, otherText);
  }
  return mended;
}

/** If git gave test.sh its CRLF, it changed the expected outputs too, and nothing tells which of those had it before. */
export function assertDataUnconverted(tests: FileSet, folder: string): void {
  const texts = textsOf(tests);
  if (!hasCrlf(texts.get('test.sh') ?? '')) return;
  const [data] =
    [...texts].find(([path, text]) => hasCrlf(text) && !isScript(path, text) && !SOURCE_FILE.test(path)) ?? [];
  if (data)
    throw new UserError(
      `${folder}: tests/test.sh and tests/${data} have Windows line endings (CRLF), which may fail a right solution. ` +
        'Clone the task with "git -c core.autocrlf=false clone", or convert the files.',
    );
}

export function verifierTraits(tests: FileSet): VerifierTraits {
  const texts = textsOf(tests);
  const withoutComments = (text: string): string => text.replace(/(^|[ \t])#[ \t].*|^[ \t]*#.*/gm, '');
  const code = [...texts].flatMap(([path, text]) => (path.endsWith('.md') ? [] : withoutComments(text)));
  const has = (pattern: RegExp): boolean => code.some((text) => pattern.test(text));
  const script = texts.get('test.sh') ?? '';
  // Without a #! line, the shell that starts the script also runs it.
  const [program = '', ...args] = /^#![ \t]*(\S.*)/.exec(script)?.[1]?.trim().split(/\s+/) ?? [];
  return {
    // The `env` of a #! line looks its first plain argument up in PATH.
    interpreter: (program.endsWith('/env') && args.find((arg) => !/^-|=/.test(arg))) || program,
    // Harbor's library rewardkit writes reward.json.
    writes: (['txt', 'json'] as const).filter((format) =>
      has(format === 'txt' ? /\breward\.txt/ : /\breward\.json|rewardkit/),
    ),
    locksReward: has(/(chmod|chown|umask).{0,200}(reward|\/logs)|reward.{0,200}chmod/i),
    kills: /\b(p?kill|killall)\b/.test(withoutComments(script)),
  };
}

/** Returns whether the file is there. */
export function makeExecutable(files: FileSet, name: string): boolean {
  const entry = files.get(name);
  if (entry && 'bytes' in entry) files.set(name, { ...entry, executable: true });
  return entry !== undefined;
}
