import { runDriver, whyUnfinished } from './driver.ts';
import nodeDriver from './drivers/evaluate.cjs?raw';
import pythonDriver from './drivers/evaluate.py?raw';
import type { CheckContext, ExecOptions } from './types.ts';

type Context = Pick<CheckContext, 'exec'>;
type Options = Omit<ExecOptions, 'stdin'>;

async function evaluate(context: Context, program: string[], stdin: string, options: Options): Promise<unknown> {
  const { reports, result } = await runDriver<{ value?: unknown; error?: string }>(
    context,
    (mark) => [...program, mark],
    { ...options, stdin },
  );
  const report = reports.at(-1) ?? { error: whyUnfinished(result) };
  if (report.error !== undefined) throw new Error(report.error);
  return report.value;
}

/** Removes the first line's indentation from every line, so that source can be indented like the check around it. */
export function dedent(source: string): string {
  const margin = /^[ \t]*(?=\S)/m.exec(source)?.[0] ?? '';
  return source.replace(new RegExp(`^${margin}`, 'gm'), '');
}

/**
 * Runs Python in the workspace, and gives its last expression as plain data; throws what it raises.
 * The comparison then happens here, where the agent's code cannot touch it or read the expected value.
 * In the source, `raised(f, *args)` gives the name of the exception that a call raises, or None.
 */
export function evalPython(context: Context, source: string, options: Options = {}): Promise<unknown> {
  return evaluate(context, ['python3', '-I', '-c', pythonDriver], dedent(source), options);
}

/**
 * The same for the body of an async JavaScript function. It can use `require`, `await load('./file.js')` for
 * either kind of module, and `await raised(() => …)`.
 */
export function evalNode(context: Context, source: string, options: Options = {}): Promise<unknown> {
  return evaluate(context, ['node', '-e', nodeDriver], source, options);
}
