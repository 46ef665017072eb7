// Programs that are functions. An input is the list of arguments, and all calls of a batch share one process.
import { type Comparison, quote, sameData, verdict } from '../compare.ts';
import pythonDriver from '../drivers/call_function.py?raw';
import nodeDriver from '../drivers/call-function.cjs?raw';
import { dedent } from '../evaluate.ts';
import { type Program, runBatch } from './program.ts';

/** The output of a call that threw. */
export class Raised {
  constructor(
    /** The exception's class, and then those that it extends. */
    readonly names: string[],
    readonly message = '',
  ) {}

  toString(): string {
    return this.message ? `${this.names[0]}: ${this.message.slice(0, 200)}` : `${this.names[0]}`;
  }
}

/** For an oracle to return where the function must throw this class of exception, or one that extends it. */
export function raises(name: string): Raised {
  return new Raised([name]);
}

/** Undefined if neither call threw. */
export function compareExceptions(actual: unknown, expected: unknown): Comparison | undefined {
  if (!(actual instanceof Raised || expected instanceof Raised)) return undefined;
  const isSame =
    actual instanceof Raised && expected instanceof Raised && actual.names.includes(`${expected.names[0]}`);
  const wanted = expected instanceof Raised ? expected.names[0] : quote(expected);
  return verdict(isSame, `expected ${wanted}, got ${actual instanceof Raised ? actual : quote(actual)}`);
}

type Report = { value?: unknown; raised?: string[]; message?: string };

function functionProgram(words: string[], source: string): Program<unknown[], unknown> {
  return {
    async run(shell, inputs, timeoutMs) {
      const { outputs, result } = await runBatch<Report>(shell, words, { source, inputs }, timeoutMs);
      return {
        outputs: outputs.map(({ value, raised, message }) => (raised ? new Raised(raised, message) : value)),
        result,
      };
    },
    compare: (actual, expected) => sameData(actual, expected),
  };
}

/** `module.function`, or Python source whose last expression is the function to call. */
export function pythonFunction(source: string): Program<unknown[], unknown> {
  const module = /^([\w.]+)\.\w+$/.exec(source)?.[1];
  return functionProgram(['python3', '-c', pythonDriver], module ? `import ${module}\n${source}` : dedent(source));
}

/** A file and one of its exports, or the body of an async function that returns the function to call. */
export function nodeFunction(fileOrSource: string, name?: string): Program<unknown[], unknown> {
  const [file, key] = [fileOrSource, name].map((text) => JSON.stringify(text));
  const exported = `const loaded = await load(${file}); return loaded[${key}] ?? loaded.default?.[${key}];`;
  return functionProgram(['node', '-e', nodeDriver], name === undefined ? fileOrSource : exported);
}
