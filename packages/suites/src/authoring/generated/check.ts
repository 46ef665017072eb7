import { shellQuote } from '@evalfarm/shared/text';
import { type Comparison, succeeded } from '../compare.ts';
import { whyUnfinished } from '../driver.ts';
import type { CheckContext } from '../types.ts';
import { writeFiles } from './commands.ts';
import { compareExceptions } from './functions.ts';
import type { Program, Shell } from './program.ts';
import { bySize, type Drawn, type Random, seededInputs } from './random.ts';
import { type Difference, shrink } from './shrink.ts';

export interface GeneratedOptions<Input, Output, Expected> {
  /** Makes one input, as plain data, from `random` alone. */
  input(random: Random): Input;
  /** How the agent's code is run. */
  program: Program<NoInfer<Input>, Output, unknown>;
  /** What is expected for an input: a function that gives it, or the test's reference solution. */
  oracle: ((input: Input) => Expected) | 'reference';
  /** Default: the same data, or the same stdout and exit code. It is not called where either side threw. */
  compare?(actual: Output, expected: Expected, input: Input): Comparison;
  /** How many inputs to draw. Default 200. */
  count?: number;
  /** Default 1. */
  seed?: number;
  /** The time that one input may take. Default 5,000. */
  timeoutMs?: number;
}

/** It can be a check by itself, or be called by one. */
export type GeneratedCheck = ((context: CheckContext) => Promise<Comparison>) & { usesReference: boolean };

export const MAX_GENERATED_INPUTS = 10_000;
/** All the inputs together may take this many timeouts. */
const MAX_TIMEOUTS = 12;
const MAX_SHOWN_CHARS = 2000;

interface Outputs<Output> {
  outputs: Output[];
  /** Why the input after those gave no output. */
  stop?: { reason: string; timedOut: boolean };
}

/** The worker takes a ReferenceError as a fault of the test, and never of the agent. */
function faultOfTest(message: string): Error {
  return new ReferenceError(message);
}

/** Calls the author's code, which sees nothing of the agent's. */
function authorsCall<Value>(call: () => Value, describe: () => string): Value {
  try {
    return call();
  } catch (error) {
    throw faultOfTest(`${describe()}: ${error instanceof Error ? error.message : error}`);
  }
}

/** A batch that ends early goes on from where it stopped, so an input is blamed only if it fails as the first of one. */
async function runAll<Input, Output>(
  shell: Shell,
  program: Program<Input, Output, unknown>,
  inputs: Input[],
  timeoutMs: number,
  hasDifference: (outputs: Output[]) => boolean = () => false,
): Promise<Outputs<Output>> {
  const outputs: Output[] = [];
  for (let timeouts = 0; outputs.length < inputs.length; ) {
    const { outputs: more, result } = await program.run(shell, inputs.slice(outputs.length), timeoutMs);
    const { timedOut } = result;
    if (more.length === 0) return { outputs, stop: { reason: whyUnfinished(result), timedOut } };
    outputs.push(...more);
    if (hasDifference(outputs)) break;
    if (timedOut && ++timeouts === MAX_TIMEOUTS && outputs.length < inputs.length) {
      const reason = `too slow: ${(timeouts * timeoutMs) / 1000} s were enough for ${outputs.length} of ${inputs.length} inputs`;
      return { outputs, stop: { reason, timedOut } };
    }
  }
  return { outputs };
}

/** The reference's files are in the container only while none of the agent's code is being run. */
async function runReference<Input, Output>(
  { exec, referenceFiles }: CheckContext,
  run: (shell: Shell) => Promise<Outputs<Output>>,
  inputs: Input[],
): Promise<Output[]> {
  if (!referenceFiles) throw faultOfTest('a check that calls the reference as its oracle needs usesReference: true');
  const folder = shellQuote(`/tmp/${crypto.randomUUID()}`);
  try {
    const script = ['set -e', `mkdir ${folder}`, `cd ${folder}`, ...writeFiles(referenceFiles), ''];
    const { reason } = succeeded(await exec('sh', { stdin: script.join('\n') }));
    if (reason) throw new Error(`the reference could not be written: ${reason}`);
    const { outputs, stop } = await run({ exec: (line, options) => exec(`cd ${folder} && ${line}`, options) });
    if (stop) throw new Error(`the reference gave nothing for ${shown(inputs[outputs.length])}: ${stop.reason}`);
    return outputs;
  } finally {
    await exec(`rm -rf ${folder}`);
  }
}

function shown(input: unknown): string {
  const text = JSON.stringify(input) ?? 'undefined';
  return text.length > MAX_SHOWN_CHARS ? `${text.slice(0, MAX_SHOWN_CHARS).toWellFormed()}…` : text;
}

function distinctInputs<Input>(generate: (random: Random) => Input, seed: number, count: number): Drawn<Input>[] {
  if (!Number.isInteger(count) || count < 1 || count > MAX_GENERATED_INPUTS)
    throw faultOfTest(`count must be a whole number from 1 to ${MAX_GENERATED_INPUTS}`);
  const drawn = authorsCall(
    () => Array.from({ length: count }, seededInputs(generate, seed)),
    () => 'the function `input` threw',
  );
  return [...new Map(drawn.map((one) => [JSON.stringify(one.input), one])).values()].sort(bySize);
}

/** A check that the agent's program agrees with an oracle on many seeded inputs. It names the smallest that differs. */
export function generated<Input, Output, Expected = Output>(
  options: GeneratedOptions<Input, Output, Expected>,
): GeneratedCheck {
  const { input: generate, program, oracle, count = 200, seed = 1, timeoutMs = 5000 } = options;
  const compare = options.compare ?? program.compare;

  const reasonFor = (actual: Output, expected: Expected, input: Input): string | undefined => {
    try {
      const comparison = compareExceptions(actual, expected) ?? compare(actual, expected, input);
      if (typeof comparison?.score !== 'number')
        throw faultOfTest('`compare` must return a score, as `sameData` and `verdict` do');
      return comparison.score === 1 ? undefined : (comparison.reason ?? 'it differs');
    } catch (error) {
      // As in any check, what a comparison throws is the reason, unless its own code is broken.
      if (error instanceof ReferenceError || !(error instanceof Error)) throw error;
      return error.message;
    }
  };

  const differences = async (context: CheckContext, drawn: Drawn<Input>[]): Promise<Difference<Input>[]> => {
    const inputs = drawn.map(({ input }) => input);
    const expected = (
      oracle === 'reference'
        ? await runReference(context, (shell) => runAll(shell, program, inputs, timeoutMs), inputs)
        : // An oracle may change what it is given.
          inputs.map((input) =>
            authorsCall(
              () => oracle(structuredClone(input)),
              () => `the oracle threw for the input ${shown(input)}`,
            ),
          )
    ) as Expected[];
    const found: Difference<Input>[] = [];
    let compared = 0;
    const { outputs, stop } = await runAll(context, program, inputs, timeoutMs, (soFar) => {
      for (; compared < soFar.length; compared++) {
        const one = drawn[compared] as Drawn<Input>;
        const reason = reasonFor(soFar[compared] as Output, expected[compared] as Expected, one.input);
        if (reason !== undefined) found.push({ ...one, reason });
      }
      return found.length > 0;
    });
    return stop ? [{ ...(drawn[outputs.length] as Drawn<Input>), ...stop }] : found;
  };

  const check = async (context: CheckContext): Promise<Comparison> => {
    const [first] = await differences(context, distinctInputs(generate, seed, count));
    if (!first) return { score: 1 };
    const smallest = await shrink(generate, first, (drawn) => differences(context, drawn), count);
    // Running it alone also makes it the end of the check's log.
    const [alone] = smallest.timedOut ? [smallest] : await differences(context, [smallest]);
    const when = alone ? '' : ', but only after other inputs';
    return { score: 0, reason: `for the input ${shown(smallest.input)}${when}: ${(alone ?? smallest).reason}` };
  };
  return Object.assign(check, { usesReference: oracle === 'reference' });
}
