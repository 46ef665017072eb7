import { type Check, evalPython, verdict } from 'evalfarm';

/**
 * A group with a result for each scenario that the test's `hidden/grading_probe.py` has under this name. It suits
 * rules that must hold at every moment of a run, which only code beside the agent's can watch.
 */
export function probed(name: string): Check {
  return {
    group: async (context) => {
      const problems = await evalPython(context, `import grading_probe\ngrading_probe.run(${JSON.stringify(name)})`);
      return Object.fromEntries(
        Object.entries(problems as Record<string, string | null>).map(([scenario, problem]) => [
          scenario,
          verdict(problem === null, problem ?? ''),
        ]),
      );
    },
  };
}
