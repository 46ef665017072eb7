// Finds, removes and reads a test runner's reports with the shell alone, since the image may have no other language.
import { lastLine, shellQuote } from '@evalfarm/shared/text';
import type { CheckContext } from './types.ts';

export interface ReportSink {
  write(bytes: Uint8Array): void;
  end(): void;
}

/** Less than the output that one command may have. */
const REPORT_PIECE_BYTES = 1_048_576;
/** 256 MiB, as lines of base64. */
const MAX_REPORT_PIECES = 346;

/** A script that runs `action` with $f set to each path that a pattern matches. */
function forEachMatch(patterns: string[], action: string): string {
  const below = (folder: string, [segment, ...rest]: string[]): string => {
    if (segment === undefined) return `for f in ${folder}; do ${action}; done`;
    if (segment !== '**') return below(`${folder}/${segment.replace(/[^*?]+/g, shellQuote)}`, rest);
    const inEach = `for d; do ${below('"$d"', rest.length > 0 ? rest : ['*'])}; done`;
    // find allows only one pair of braces.
    const script = shellQuote(inEach.replaceAll('{}', "{''}"));
    return `find ${folder}/ -type d -exec sh -c ${script} sh {} + 2>/dev/null`;
  };
  const starts = (pattern: string): string => (pattern.startsWith('/') ? "''" : '.');
  return patterns.map((pattern) => below(starts(pattern), pattern.split('/').filter(Boolean))).join('\n');
}

/** Removes the reports that are there already, since the agent may have left or forged them. */
export async function removeReports({ exec }: Pick<CheckContext, 'exec'>, patterns: string[]): Promise<void> {
  const remove = `rm -f "$f" || { chmod u+w "\${f%/*}" && rm -f "$f"; } || printf '%s\\n' "$f"`;
  const { stdout, timedOut } = await exec(forEachMatch(patterns, `if [ -f "$f" ] || [ -h "$f" ]; then ${remove}; fi`));
  if (timedOut) throw new Error(`looking for ${patterns.join(', ')} timed out`);
  if (stdout) throw new Error(`${lastLine(stdout)} was there before the tests ran, and cannot be removed`);
}

/** Sends each matching file to a sink of its own, in pieces. */
export async function readReports(
  { exec }: Pick<CheckContext, 'exec'>,
  patterns: string[],
  sinkFor: (file: string) => ReportSink,
): Promise<void> {
  // All the files are packed into one, so that a thousand small reports do not take a thousand commands.
  const packed = `/tmp/evalfarm-reports-${crypto.randomUUID()}`;
  const pack = forEachMatch(patterns, `if [ -f "$f" ]; then printf '\\0%s\\0' "$f"; base64 < "$f"; fi`);
  const capped = `head -c ${(MAX_REPORT_PIECES + 1) * REPORT_PIECE_BYTES}`;
  const shell = async (script: string): Promise<string> => {
    const { stdout, stderr, exitCode, timedOut } = await exec(script);
    if (exitCode === 0) return stdout;
    throw new Error(`${patterns.join(', ')} could not be read: ${timedOut ? 'timed out' : lastLine(stderr)}`);
  };
  try {
    const size = await shell(`base64 < /dev/null && {\n${pack}\n} | ${capped} > ${packed} && wc -c < ${packed}`);
    const pieces = Math.ceil(Number(size) / REPORT_PIECE_BYTES);
    if (pieces > MAX_REPORT_PIECES) throw new Error(`the reports at ${patterns.join(', ')} are over 256 MiB`);
    const unpacker = reportUnpacker(sinkFor);
    for (let piece = 0; piece < pieces; piece++)
      unpacker.write(await shell(`dd if=${packed} bs=${REPORT_PIECE_BYTES} skip=${piece} count=1`));
    unpacker.end();
  } finally {
    await exec(`rm -f ${packed}`);
  }
}

/** Reads a series of NUL, a path, NUL and that file in base64, which may be cut into pieces anywhere. */
function reportUnpacker(sinkFor: (file: string) => ReportSink): { write(piece: string): void; end(): void } {
  let [isInPath, pending] = [false, ''];
  let sink: ReportSink | undefined;
  return {
    write(piece) {
      for (const [index, part] of piece.split('\0').entries()) {
        if (index > 0) {
          if (isInPath) sink = sinkFor(pending.replace(/\/+/g, '/').replace(/^\.\//, ''));
          else sink?.end();
          [isInPath, pending] = [!isInPath, ''];
        }
        pending += isInPath ? part : part.replaceAll('\n', '');
        if (isInPath) continue;
        const whole = pending.length - (pending.length % 4);
        sink?.write(Buffer.from(pending.slice(0, whole), 'base64'));
        pending = pending.slice(whole);
      }
    },
    end: () => sink?.end(),
  };
}
