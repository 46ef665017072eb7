import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { type BlobSet, parseInput, parseYaml, readText, UserError } from '@evalfarm/shared';
import { missingVariable, type Variables } from '../../../variables.ts';
import { type ComposeFile, composeSchema, REACHES_HOST } from './schema.ts';
import { type Interpolation, interpolate, parseEnvFile } from './syntax.ts';

/** A file's mode is octal, and a long id has more digits than a number holds. */
function mustStayText(keys: string[], value: unknown): boolean {
  return keys.at(-1) === 'mode' || Math.abs(Number(value)) > Number.MAX_SAFE_INTEGER;
}

/** A Compose file that has been read, and what it takes to read the files that it names. */
export class ComposeProject {
  readonly written: ComposeFile;
  /** The variables that were used, and had no value. */
  readonly unset = new Set<string>();
  private readonly variables: Interpolation;

  /** No path in `file` may leave `taskFolder`. */
  constructor(
    readonly file: string,
    private readonly taskFolder: string,
    readonly blobs: BlobSet,
    given: Variables,
  ) {
    let defaults = new Map<string, string>();
    this.variables = {
      valueOf: (name) => given(name) ?? defaults.get(name),
      onUnset: (name) => void this.unset.add(name),
      missing: (name) => missingVariable(file, name),
    };
    defaults = new Map(Object.entries(this.readEnvFile({ path: '.env', required: false }, '.env')));
    const filled = this.filled(parseYaml(readText(file), file, mustStayText), []);
    this.written = parseInput(composeSchema, filled, file);
  }

  error(field: string, problem: string): UserError {
    return new UserError(`${this.file}: ${field}: ${problem}`);
  }

  /** Where a path of the file leads. Throws if that is outside the task, even through a link. */
  pathOf(written: string, field: string, from = dirname(this.file)): string {
    const path = resolve(from, written);
    let existing = path;
    while (!existsSync(existing)) existing = dirname(existing);
    const real = join(realpathSync(existing), relative(existing, path));
    const inTask = relative(realpathSync(this.taskFolder), real);
    if (/^(~|[a-z]:)/i.test(written) || isAbsolute(written) || isAbsolute(inTask) || inTask.split(sep)[0] === '..')
      throw this.error(
        field,
        `${JSON.stringify(written)} ${REACHES_HOST}. Name a path in the task's folder, from this file`,
      );
    return real;
  }

  /** The same text on every machine, for a path from `pathOf`. */
  nameOf(path: string): string {
    return `./${relative(realpathSync(this.taskFolder), path).split(sep).join('/')}`;
  }

  readEnvFile({ path, required }: { path: string; required: boolean }, field: string): Record<string, string> {
    const file = this.pathOf(path, field);
    if (existsSync(file)) return parseEnvFile(readText(file), this.variables, `${this.file}: ${path}`);
    if (required) throw this.error(field, `there is no file ${path}`);
    return {};
  }

  /** A variable that is listed without a value gets the one from outside, and is left out if there is none. */
  withValues(listed: Record<string, string | null>): Record<string, string> {
    const entries = Object.entries(listed).map(([name, value]) => [name, value ?? this.variables.valueOf(name)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }

  private filled(value: unknown, keys: string[]): unknown {
    if (typeof value === 'string') return interpolate(value, this.variables, `${this.file}: ${keys.join('.')}`);
    if (value === null) return null;
    if (typeof value !== 'object') return String(value);
    const entries = Object.entries(value).map(([key, one]) => [key, this.filled(one, [...keys, key])]);
    return Array.isArray(value) ? entries.map(([, one]) => one) : Object.fromEntries(entries);
  }
}
