// What the tests of this suite share to make inputs for `generated`.
import {
  type CommandRun,
  type GeneratedCheck,
  type GeneratedOptions,
  generated,
  type Program,
  pythonFunction,
  type Random,
} from 'evalfarm';

/** The program, for inputs in a form that suits the oracle. */
export function adapt<Input, Inner, Output, Expected>(
  program: Program<Inner, Output, Expected>,
  toInner: (input: Input) => Inner,
): Program<Input, Output, Expected> {
  return { ...program, run: (shell, inputs, timeoutMs) => program.run(shell, inputs.map(toInner), timeoutMs) };
}

/** Like `generated`, with some inputs besides that chance would not make. They run in the same batch. */
export function generatedWith<Input, Output, Expected = Output>(
  examples: NoInfer<Input>[],
  { input, count = 200, ...options }: GeneratedOptions<Input, Output, Expected>,
): GeneratedCheck {
  // Equal draws run once, so these cost nothing, and miss no example.
  const extra = 10 * examples.length;
  return generated({
    ...options,
    input: (random): Input => {
      // This comes first, so that an example does not count as the smallest input.
      const drawn = input(random);
      return random.chance(extra / (count + extra)) ? random.pick(examples) : drawn;
    },
    count: count + extra,
  });
}

/**
 * Python that defines `call(function, items, *others)`, for a function that takes a list and returns a `kind`. Each input
 * is in the same list object and is used twice, and a result must outlast later calls. `view` says what counts in a result.
 */
const PYTHON_CALL = `
reused = []
def call(function, items, *others, kind=list, view=lambda result: result):
    reused[:] = items
    result = function(reused, *others)
    assert isinstance(result, kind), f'it returned a {type(result).__name__}'
    assert view(function(reused, *others)) == view(result), 'a second call with the same input gave another result'
    function([], *others)
    return view(result)
`;

/** Like `pythonFunction` with source, which may use `call`. */
export function pythonCalling(source: string): Program<unknown[], unknown> {
  const indent = /^ *(?=\S)/m.exec(source)?.[0] ?? '';
  return pythonFunction(PYTHON_CALL.replaceAll('\n', `\n${indent}`) + source);
}

/** White space, to Python and to JavaScript. */
export const SPACES = [' ', '\t', '\n', '\r', '\f', '\v', '\u00a0', '\u2003', '\u2028', '\u3000'];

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
