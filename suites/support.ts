import { allOf, type CheckContext, type Comparison, type Edit, type ExecResult, evalNode, verdict } from 'evalfarm';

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

/** Runs JavaScript with one export of a file in scope, from either kind of module. */
export function withExport(context: CheckContext, file: string, name: string, body: string): Promise<unknown> {
  return evalNode(
    context,
    `const loaded = await load('./${file}'), ${name} = loaded.${name} ?? loaded.default?.${name};\n${body}`,
  );
}

/** A path that no other check has used, so that nothing left by one can pass another. */
export function scratchPath(): string {
  return `/tmp/${crypto.randomUUID()}`;
}

/** The command explained itself on stderr, printed nothing else, and exited with this status. */
export function refused(result: ExecResult, status: number, what: string): Comparison {
  return allOf(
    verdict(result.exitCode === status, `${what}: expected exit ${status}, got ${result.exitCode}`),
    verdict(result.stderr.trim() !== '', `${what}: no message on stderr`),
    verdict(!/^Traceback |^\s+at .*:\d+:\d+/m.test(result.stderr), `${what}: a stack trace in place of a message`),
    verdict(result.stdout.trim() === '', `${what}: printed on stdout`),
  );
}
