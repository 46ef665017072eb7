// Finds a smaller input that still differs. Starting a program is the costly part, so each round tries many inputs at once.
import { bySize, type Drawn, type Random, replay } from './random.ts';

export interface Difference<Input> extends Drawn<Input> {
  reason: string;
  /** The program did not finish, so each further try would cost a whole timeout. */
  timedOut?: boolean;
}

/** Replaces the choices in [start, end). */
type Edit = [start: number, end: number, choices: number[]];

const MAX_ROUNDS = 12;
const INPUTS_PER_ROUND = 40;

/** The boldest come first. */
function* editsOf({ choices, items }: Drawn<unknown>): Generator<Edit> {
  for (const [start, end] of items.toSorted((a, b) => b[1] - b[0] - (a[1] - a[0]))) yield [start, end, []];
  for (const share of [1, 1 / 2, 1 / 4, 1 / 8, 1 / 32, 0])
    for (const [index, choice] of choices.entries())
      if (choice > 0) yield [index, index + 1, [choice - Math.max(1, Math.floor(choice * share))]];
}

function applied(choices: number[], edits: Edit[]): number[] {
  return edits
    .toSorted((a, b) => b[0] - a[0])
    .reduce((result, [start, end, next]) => [...result.slice(0, start), ...next, ...result.slice(end)], choices);
}

/** Edits that each kept the difference often do so together. This gives all of them at once, then half, and so on. */
function* combined(choices: number[], edits: Edit[]): Generator<number[]> {
  const apart: Edit[] = [];
  for (const edit of edits) if (apart.every(([start, end]) => edit[1] <= start || edit[0] >= end)) apart.push(edit);
  for (const count of new Set([apart.length, apart.length - 1, apart.length >> 1, apart.length >> 2]))
    if (count > 1) yield applied(choices, apart.slice(0, count));
}

export async function shrink<Input>(
  generate: (random: Random) => Input,
  found: Difference<Input>,
  differences: (inputs: Drawn<Input>[]) => Promise<Difference<Input>[]>,
  maxTries: number,
): Promise<Difference<Input>> {
  let smallest = found;
  let together: number[][] = [];
  const tried = new Set([JSON.stringify(found.input)]);
  for (let round = 0; round < MAX_ROUNDS && tried.size <= maxTries && !smallest.timedOut; round++) {
    const base = smallest;
    const candidates: Drawn<Input>[] = [];
    const editOf = new Map<number[], Edit>();
    const offer = (choices: number[], edit?: Edit): void => {
      const drawn = replayed(generate, choices);
      const key = JSON.stringify(drawn?.input);
      if (!drawn || bySize(drawn, base) >= 0 || tried.has(key)) return;
      tried.add(key);
      candidates.push(drawn);
      if (edit) editOf.set(drawn.choices, edit);
    };
    for (const choices of together) offer(choices);
    for (const edit of editsOf(base)) {
      if (candidates.length >= INPUTS_PER_ROUND || tried.size > maxTries) break;
      offer(applied(base.choices, [edit]), edit);
    }
    if (candidates.length === 0) break;

    const kept = await differences(candidates);
    const edits = kept.map(({ choices }) => editOf.get(choices)).filter((edit) => edit !== undefined);
    together = [...combined(base.choices, edits)];
    smallest = kept.toSorted(bySize)[0] ?? base;
  }
  return smallest;
}

/** A generator that draws until it likes the result may never end on low choices. */
function replayed<Input>(generate: (random: Random) => Input, choices: number[]): Drawn<Input> | undefined {
  try {
    return replay(generate, choices);
  } catch {
    return undefined;
  }
}
