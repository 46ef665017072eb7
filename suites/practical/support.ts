import { type CheckContext, type Edit, evalPython } from 'evalfarm';

/** The reference with some passages of one file replaced. */
export function mutant(file: string, ...changes: [from: string, to: string][]): { edits: Edit[] } {
  return { edits: changes.map(([from, to]) => ({ file, from, to })) };
}

/** The text of a file with these lines. */
export function lines(...rows: string[]): string {
  return rows.map((row) => `${row}\n`).join('');
}

/** A Python expression for plain data. */
export function pythonValue(value: unknown): string {
  return `__import__('json').loads(${JSON.stringify(JSON.stringify(value))})`;
}

/** Calls `module.function` in the workspace. */
export function callPython(context: CheckContext, target: string, ...args: unknown[]): Promise<unknown> {
  return evalPython(context, `import ${target.split('.')[0]}\n${target}(*${pythonValue(args)})`);
}
