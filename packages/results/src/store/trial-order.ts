// The order in which a run's trials are numbered, and so started.
import { FIRST_REPEATS, groupBy, hashOf, type PlanOutline } from '@evalfarm/shared';

type Cells = PlanOutline['cells'];
type Outline = Pick<PlanOutline, 'cells' | 'origin'> & { tests: { name: string }[] };
type Order = Generator<[test: number, target: number, repeat: number]>;

/** `images` has the key of each test's image. */
export function trialOrder({ cells, tests, origin }: Outline, images: (string | undefined)[] = []): Order {
  const rule = origin?.stopping;
  if (rule?.kind === 'race') return raceOrder(cells, tests, rule.seed);
  if (rule?.kind === 'width') return cellByCell(shuffled(cells, tests, `${rule.seed} 1`), 1);
  const byImage = [...groupBy(cells, ({ test }) => [images[test]]).values()];
  return rule ? adaptiveOrder(byImage.flat()) : plainOrder(byImage);
}

/**
 * By repeat, then test, then target, so a run that is cut short covers the targets evenly. But all the trials of one image
 * come together, so that a worker needs each image for only a short while.
 */
function* plainOrder(byImage: Cells[]): Order {
  for (const ofImage of byImage) {
    for (let repeat = 1, cells = ofImage; cells.length > 0; repeat++) {
      for (const { test, target } of cells) yield [test, target, repeat];
      cells = cells.filter(({ repeats }) => repeats > repeat);
    }
  }
}

/** Each repeat goes through the tests in a new random order. */
function* raceOrder(all: Cells, tests: Outline['tests'], seed: number): Order {
  for (let repeat = 1, cells = all; cells.length > 0; repeat++) {
    for (const { test, target } of shuffled(cells, tests, `${seed} ${repeat}`)) yield [test, target, repeat];
    cells = cells.filter(({ repeats }) => repeats > repeat);
  }
}

/** The scheduler finds a cell's trials by this order. */
function* adaptiveOrder(cells: Cells): Order {
  yield* cellByCell(cells, 1, FIRST_REPEATS);
  yield* cellByCell(cells, FIRST_REPEATS + 1);
}

function* cellByCell(cells: Cells, first: number, last?: number): Order {
  for (const { test, target, repeats } of cells)
    for (let repeat = first; repeat <= (last ?? repeats); repeat++) yield [test, target, repeat];
}

/** A test's place comes from a hash of its name, so it keeps that place when other tests are added, which suits --reuse. */
function shuffled(cells: Cells, tests: Outline['tests'], seed: string): Cells {
  return [...groupBy(cells, ({ test }) => [test])]
    .map(([test, ofTest]) => ({
      ofTest,
      key: Number.parseInt(hashOf(`order ${seed} ${tests[test]?.name}`).slice(0, 13), 16),
    }))
    .sort((a, b) => a.key - b.key)
    .flatMap(({ ofTest }) => ofTest);
}
