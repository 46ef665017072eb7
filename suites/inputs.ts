// Inputs for programs that are too slow to start for hundreds of small ones.
import { type GeneratedCheck, type GeneratedOptions, generated } from 'evalfarm';

/** Like `generated`, for inputs that are listed. They run as one batch, and a failure names the earliest that differs. */
export function onEach<Input, Output, Expected>(
  inputs: Input[],
  options: Omit<GeneratedOptions<Input, Output, Expected>, 'input' | 'count'>,
): GeneratedCheck {
  // Equal draws run once, so this many cost nothing, and miss none.
  return generated({ ...options, input: ({ pick }) => pick(inputs), count: 40 * inputs.length });
}

/** Gives whole numbers below a limit, the same ones for the same seed. It is for one large input, which is not shrunk. */
export function seeded(seed: number): (limit: number) => number {
  let state = seed * 7919;
  return (limit) => {
    state = (state * 48271) % 2147483647;
    return Math.floor((state / 2147483647) * limit);
  };
}
