// A generator draws whole numbers, its choices. Replaying fewer or lower choices gives a smaller input that the generator
// could have made, so an author never has to say how an input shrinks.
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';

export interface Length {
  /** Default 0. */
  min?: number;
  /** Default 10, or `min` if that is more. */
  max?: number;
}

/** What a generator makes an input from. The functions need no `this`, so they can be destructured. */
export interface Random {
  /** A whole number, with both ends included. The ends and the value nearest to 0 come up more often. */
  int(min: number, max: number): number;
  /** True with this probability. Default 0.5. */
  chance(probability?: number): boolean;
  /** One of the options. Put the plainest first, since an input shrinks towards it. */
  pick<Option>(options: readonly Option[]): Option;
  list<Item>(make: (index: number) => Item, length?: Length): Item[];
  /** A text made of these characters, or of these pieces. */
  text(alphabet: string | readonly string[], length?: Length): string;
  /** A copy in another order. */
  shuffle<Item>(items: readonly Item[]): Item[];
}

export interface Drawn<Input> {
  input: Input;
  choices: number[];
  /** The choices that each item of a list took, as [start, end). */
  items: [number, number][];
}

/** Gives a choice from 0 to `max`. `fromChance` turns a uniform number in [0, 1) into one. */
type Choose = (max: number, fromChance: (uniform: number) => number) => number;

const DEFAULT_MAX_LENGTH = 10;
/** How often `int` gives each of its two extremes. */
const EDGE_SHARE = 0.08;
const MAX_CHOICES = 100_000;

function draw<Input>(generate: (random: Random) => Input, next: Choose): Drawn<Input> {
  const choices: number[] = [];
  const items: [number, number][] = [];
  const choose: Choose = (max, fromChance) => {
    if (choices.length === MAX_CHOICES)
      throw new RangeError(`the generator drew over ${MAX_CHOICES} times for one input`);
    const choice = next(max, fromChance);
    choices.push(choice);
    return choice;
  };
  const upTo = (max: number): number => choose(max, (uniform) => Math.floor(uniform * (max + 1)));
  const upToWithEdges = (max: number): number =>
    choose(max, (uniform) => {
      const inner = (uniform - EDGE_SHARE) / (1 - 2 * EDGE_SHARE);
      return Math.min(max, Math.max(0, Math.floor(inner * (max + 1))));
    });

  const random: Random = {
    int(min, max) {
      if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || min > max)
        throw new RangeError(`int(${min}, ${max}) needs two whole numbers, the lower one first`);
      if (min >= 0) return min + upToWithEdges(max - min);
      if (max <= 0) return max - upToWithEdges(max - min);
      return random.chance(min / (min - max - 1)) ? -1 - upToWithEdges(-1 - min) : upToWithEdges(max);
    },
    chance: (probability = 0.5) => choose(1, (uniform) => Number(uniform < probability)) === 1,
    pick(options) {
      if (options.length === 0) throw new RangeError('pick() needs at least one option');
      return options[upTo(options.length - 1)] as (typeof options)[number];
    },
    list(make, { min = 0, max = Math.max(min, DEFAULT_MAX_LENGTH) } = {}) {
      const made: ReturnType<typeof make>[] = [];
      // Each item starts with a choice to go on, so that removing an item's choices removes only that item.
      while (made.length < max) {
        const start = choices.length;
        const isNeeded = made.length < min;
        const goesOn = random.chance(isNeeded ? 1 : 1 - 1 / (max - made.length + 1));
        if (!goesOn && !isNeeded) return made;
        made.push(make(made.length));
        items.push([start, choices.length]);
      }
      // A full list also ends with a choice to stop, for when it has lost an item.
      random.chance(0);
      return made;
    },
    text(alphabet, length) {
      const pieces = [...alphabet];
      return random.list(() => random.pick(pieces), length).join('');
    },
    shuffle(given) {
      const left = [...given];
      return given.flatMap(() => left.splice(upTo(left.length - 1), 1));
    },
  };
  return { input: generate(random), choices, items };
}

/** Returns a function that gives the seed's inputs, one after another. */
export function seededInputs<Input>(generate: (random: Random) => Input, seed: number): () => Drawn<Input> {
  const generator = xoroshiro128plus(seed);
  // The first numbers of a small seed are far from uniform.
  generator.jump();
  return () => draw(generate, (_, fromChance) => fromChance(uniformFloat64(generator)));
}

export function replay<Input>(generate: (random: Random) => Input, choices: number[]): Drawn<Input> {
  let used = 0;
  return draw(generate, (max) => Math.min(max, choices[used++] ?? 0));
}

/** Orders inputs by how many choices they took, and then by how low those are. */
export function bySize({ choices: a }: Drawn<unknown>, { choices: b }: Drawn<unknown>): number {
  const at = a.findIndex((choice, index) => choice !== b[index]);
  return a.length - b.length || (at < 0 ? 0 : (a[at] as number) - (b[at] as number));
}
