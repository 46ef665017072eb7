import { type CheckContext, type Comparison, evalNode, evalPython, sameData, verdict } from 'evalfarm';
import { pythonValue } from '../support.ts';

/** What the agent's code gave for one input. */
export type Outcome = { value: unknown } | { error: string };

const CASE_SECONDS = 5;

/**
 * Calls `run(input)`, which the Python source defines, for each input. Python starts once, and each call has a fork of
 * its own, so that no case can leave state for another, or take the others with it when it hangs.
 */
export async function eachInPython(context: CheckContext, source: string, inputs: unknown[]): Promise<Outcome[]> {
  const program = `${source}

import json, os, signal

def forked(given):
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        signal.setitimer(signal.ITIMER_PROF, ${CASE_SECONDS})
        try:
            text = json.dumps({"value": run(given)}, allow_nan=False)
        except BaseException as error:
            text = json.dumps({"error": f"{type(error).__name__}: {error}"})
        with os.fdopen(writer, "w") as pipe:
            pipe.write(text)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        text = pipe.read()
    os.waitpid(child, 0)
    return json.loads(text) if text else {"error": "it crashed, or used over ${CASE_SECONDS} s of CPU"}

[forked(given) for given in ${pythonValue(inputs)}]`;
  return settled(evalPython(context, program), inputs);
}

/** The same for JavaScript that defines `run(input)`. The calls share one process. */
export function eachInNode(context: CheckContext, source: string, inputs: unknown[]): Promise<Outcome[]> {
  const program = `${source}
    return JSON.parse(${JSON.stringify(JSON.stringify(inputs))}).map((input) => {
      try { return { value: JSON.parse(JSON.stringify(run(input) ?? null)) }; }
      catch (error) { return { error: String(error) }; }
    });`;
  return settled(evalNode(context, program), inputs);
}

/** Code that does not load fails each case by name, so that a group always has the same members. */
async function settled(outcomes: Promise<unknown>, inputs: unknown[]): Promise<Outcome[]> {
  try {
    return (await outcomes) as Outcome[];
  } catch (error) {
    return inputs.map(() => ({ error: (error as Error).message }));
  }
}

export function gave(outcome: Outcome | undefined, expected: unknown): Comparison {
  if (outcome && 'value' in outcome) return sameData(outcome.value, expected);
  return verdict(false, outcome?.error ?? 'it gave no result');
}

/** One result for each named case. `run` gets only what `inputOf` picks, so expected values stay outside the container. */
export async function judgeCases<Case>(
  cases: Record<string, Case>,
  run: (inputs: unknown[]) => Promise<Outcome[]>,
  inputOf: (one: Case) => unknown,
  expectedOf: (one: Case) => unknown,
): Promise<Record<string, Comparison>> {
  const outcomes = await run(Object.values(cases).map(inputOf));
  return Object.fromEntries(
    Object.entries(cases).map(([name, one], index) => [name, gave(outcomes[index], expectedOf(one))]),
  );
}
