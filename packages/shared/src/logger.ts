import { type Logger, pino } from 'pino';
import { unknownName } from './errors.ts';

export type { Logger };

/**
 * JSON lines on stderr, which leaves stdout to results; or, given `show`, the bare messages for a person.
 * EVALFARM_LOG sets another level, and always gives JSON.
 */
export function createLogger(level: string, show?: (message: string) => void): Logger {
  const asked = process.env.EVALFARM_LOG?.toLowerCase();
  const levels = [...Object.keys(pino.levels.values), 'silent'];
  if (asked && !levels.includes(asked)) throw unknownName('EVALFARM_LOG level', asked, levels);
  const write = show && !asked ? (line: string) => show(JSON.parse(line).msg) : writeLine;
  return pino({ level: asked || level, base: {} }, { write });
}

/** A batch of results must not cost a write each. pino's own buffer would hang the exit once stderr is closed. */
function writeLine(line: string): void {
  if (!process.stderr.writableCorked) {
    process.stderr.cork();
    queueMicrotask(() => process.stderr.uncork());
  }
  process.stderr.write(line);
}
