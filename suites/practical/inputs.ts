// What the tests of this suite share to make inputs for `generated`.
import type { CommandRun, Program, Random } from 'evalfarm';

/** The program, for inputs in a form that suits the oracle. */
export function adapt<Input, Inner, Output, Expected>(
  program: Program<Inner, Output, Expected>,
  toInner: (input: Input) => Inner,
): Program<Input, Output, Expected> {
  return { ...program, run: (shell, inputs, timeoutMs) => program.run(shell, inputs.map(toInner), timeoutMs) };
}

/** A list that is mostly short, and now and then long enough to show a limit on its size. */
export function someOf<Item>({ chance, list }: Random, make: (index: number) => Item, longest = 150): Item[] {
  return list(make, { max: chance(0.04) ? longest : 10 });
}

/** How the lines of a file end. */
export interface Endings {
  newline: string;
  endsLastLine: boolean;
}

export function endings({ pick, chance }: Random): Endings {
  return { newline: pick(['\n', '\n', '\r\n']), endsLastLine: !chance(0.3) };
}

/** A run whose one argument is a file with these lines. */
export function runOnLines(path: string, rows: string[], { newline, endsLastLine }: Endings): CommandRun {
  const text = rows.join(newline) + (endsLastLine && rows.length > 0 ? newline : '');
  return { args: [path], files: { [path]: text } };
}

export function digits(value: number, width: number): string {
  return String(value).padStart(width, '0');
}

/** Orders numbers by size, and texts by their code units. */
export function ascending<Value extends number | string>(a: Value, b: Value): number {
  return Number(a > b) - Number(a < b);
}

/** The items with each key, in the order in which the keys first appear. */
export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): [key: string, items: Item[]][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups];
}
