import {
  allOf,
  defineTest,
  evalNode,
  type GeneratedCheck,
  generated,
  nodeFunction,
  type Random,
  sameData,
} from 'evalfarm';

/** In each turn, some running tasks end together, counted from a place among them. One that fails ends alone. */
type Turn = { from: number; ends: number } | { from: number; failsWith: unknown };
type Story = [items: unknown[], limit: number, turns: Turn[]];

// The check ends each task itself, so the order of events does not depend on the machine's speed.
// Every running task is ended at last, since the prompt allows rejecting either before or after that.
const PLAY = nodeFunction(`
  const { setTimeout: later } = globalThis;
  globalThis.setTimeout = (call, ms, ...rest) => (ms > 1 ? later(call, ms, ...rest) : setImmediate(call, ...rest));
  const { mapLimit } = await load('./map-limit.js');
  const pause = async () => {
    for (let turn = 0; turn < 4; turn++) await new Promise(setImmediate);
  };
  let unhandled;
  process.on('unhandledRejection', () => unhandled++);

  return async (items, limit, turns) => {
    const given = items.map((item) => (item === 'undefined' ? undefined : item));
    const [started, running, errors, startedByTurn] = [[], [], [], []];
    let outcome = 'still pending';
    unhandled = 0;
    const task = (item) => new Promise((resolve, reject) => {
      const index = started.push(item === undefined ? 'undefined' : item) - 1;
      running.push({ end: () => resolve(index % 2 ? [index] : items[index]), reject });
    });
    mapLimit(given, limit, task).then(
      (results) => { outcome = { results: structuredClone(results) }; },
      (error) => { outcome = { rejectedWithFailure: errors.indexOf(error) + 1 }; },
    );
    // Another call runs meanwhile, and must make no difference.
    let endOther;
    const other = new Promise((resolve) => { endOther = resolve; });
    mapLimit(['other'], 1, () => other);
    await pause();
    const atFirst = [...started];
    for (let at = 0; running.length > 0 && at < 1000; at++) {
      const { from, ends, failsWith } = turns[at] ?? { from: 0, ends: running.length };
      const ended = running.splice(from % running.length, ends ?? 1);
      if (ends) for (const { end } of ended) end();
      else {
        errors.push(errors.length > 0 || failsWith === 'an Error' ? new Error('failed') : (failsWith ?? undefined));
        ended[0].reject(errors.at(-1));
      }
      await pause();
      startedByTurn.push(started.length);
    }
    const itemsAfterwards = given.map((item) => (item === undefined ? 'undefined' : item));
    const seen = { atFirst, startedByTurn, started, outcome, unhandled, itemsAfterwards };
    endOther();
    return seen;
  };`);

function expected([items, limit, turns]: Story): Record<string, unknown> {
  let started = Math.min(limit, items.length);
  let failed = false;
  const startedByTurn: number[] = [];
  for (let at = 0, running = started; running > 0; at++) {
    const turn = turns[at] ?? { from: 0, ends: running };
    const ended = Math.min('ends' in turn ? turn.ends : 1, running - (turn.from % running));
    failed ||= 'failsWith' in turn;
    const more = failed ? 0 : Math.min(ended, items.length - started);
    started += more;
    running += more - ended;
    startedByTurn.push(started);
  }
  return {
    atFirst: items.slice(0, limit),
    startedByTurn,
    started: items.slice(0, started),
    outcome: failed ? { rejectedWithFailure: 1 } : { results: items.map((item, at) => (at % 2 ? [at] : item)) },
    unhandled: 0,
    itemsAfterwards: items,
  };
}

function story({ int, pick, list, chance }: Random): Story {
  const limit = chance(0.1) ? pick([20, 130]) : int(1, 5);
  const item = (): unknown => pick(['a', 'b', 'c', 0, '', null, false, 'undefined', [1, 2]]);
  const items = list(item, { min: limit > 5 ? limit : 1, max: limit + 12 });
  return [items, limit, list(() => ({ from: int(0, 5), ends: pick([1, 1, 2, 3]) }))];
}

/** One task fails once some of the first have ended, and others may fail after it. */
function failingStory(random: Random): Story {
  const { int, pick, list, chance } = random;
  const [items, limit] = story(random);
  const ends = (): Turn => ({ from: int(0, 5), ends: 1 });
  const fails = (): Turn => ({ from: int(0, 5), failsWith: pick(['an Error', 'an Error', 'text', null, 0]) });
  const before = list(ends, { max: Math.min(4, items.length - 1) });
  return [items, limit, [...before, fails(), ...list(() => (chance() ? fails() : ends()), { max: 4 })]];
}

function plays(input: (random: Random) => Story, ...fields: string[]): GeneratedCheck {
  return generated({
    input,
    program: PLAY,
    oracle: (given) => Object.fromEntries(Object.entries(expected(given)).filter(([key]) => fields.includes(key))),
    compare: (actual, wanted) => sameData(actual, wanted, { extraKeys: true }),
    count: 100,
  });
}

const file = 'map-limit.js';

export default defineTest({
  tags: ['javascript'],
  prompt: `Our importer floods the server with requests. Write map-limit.js, an ES module without packages that exports
\`mapLimit(items, limit, task)\`. It calls the async function \`task(item)\` for each item of the array, in order, with
at most \`limit\` calls running at once. As soon as one ends, the next should start.

It returns a promise of the results, in the order of the items: \`await mapLimit([1, 2, 3], 2, async (n) => n * 2)\` is
\`[2, 4, 6]\`. If a task fails, start no more, and reject with the error that came first. Tasks that fail after that
must not cause an unhandled rejection.`,
  checks: {
    'gives results in the order of the items': async (context) => {
      const source = `
        const { mapLimit } = await load('./map-limit.js');
        const results = await mapLimit([...Array(20000).keys()], 50, async (number) => -number);
        return { length: results.length, inOrder: results.every((result, at) => result === -at) };`;
      return allOf(
        await plays(story, 'outcome', 'itemsAfterwards')(context),
        sameData(await evalNode(context, source), { length: 20_000, inOrder: true }),
      );
    },
    'starts only as many as the limit': plays(story, 'atFirst'),
    'fills a free slot at once': plays(story, 'startedByTurn', 'started'),
    'stops at the first failure': plays(failingStory, 'started', 'outcome', 'unhandled'),
    'resolves for no items': plays(({ int }) => [[], int(1, 5), []], 'started', 'outcome'),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'export const mapLimit = async () => [2, 4, 6];' > map-limit.js`,
      'order-of-finishing': {
        edits: [
          { file, from: 'results[index] = await task(items[index])', to: 'results.push(await task(items[index]))' },
        ],
      },
      'carries-on': { edits: [{ file, from: '!failed && ', to: '' }] },
    },
  },
});
