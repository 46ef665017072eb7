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

/** The running task at this place ends. In a turn, several end one after another, with no pause between them. */
type End = { place: number; failsWith?: unknown };
type Turn = End[];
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

  // These names stand for values that JSON cannot carry.
  const special = new Map(Object.entries({
    undefined,
    'an Error': new Error('only a value'),
    'an object': { error: 'only a value', status: 'rejected' },
    'a function': () => 'called',
    'a promise': Promise.resolve('awaited'),
  }));
  const named = (value) => [...special].find((entry) => entry[1] === value)?.[0] ?? value;

  return async (items, limit, turns) => {
    const given = items.map((item) => (special.has(item) ? special.get(item) : item));
    const [started, running, errors, startedByTurn] = [[], [], [], []];
    let outcome = 'still pending';
    unhandled = 0;
    const task = (item) => new Promise((resolve, reject) => {
      const index = started.push(named(item)) - 1;
      running.push({ end: () => resolve(index % 2 || item instanceof Promise ? [index] : item), reject });
    });
    mapLimit(given, limit, task).then(
      (results) => { outcome = { results: results.map(named) }; },
      (error) => { outcome = { rejectedWithFailure: errors.indexOf(error) + 1 }; },
    );
    // Other calls run and fail meanwhile, and must make no difference.
    let endOther;
    const other = new Promise((resolve) => { endOther = resolve; });
    mapLimit(['other'], 1, () => other);
    mapLimit(['other'], 1, () => Promise.reject(new Error('other'))).catch(() => {});
    await pause();
    const atFirst = [...started];
    for (let at = 0; running.length > 0 && at < 1000; at++) {
      for (const { place, failsWith } of turns[at]?.slice(0, running.length) ?? running.map(() => ({ place: 0 }))) {
        const [{ end, reject }] = running.splice(place % running.length, 1);
        if (failsWith === undefined) end();
        else {
          errors.push(errors.length > 0 || failsWith === 'an Error' ? new Error('failed') : (failsWith ?? undefined));
          reject(errors.at(-1));
        }
      }
      await pause();
      startedByTurn.push(started.length);
    }
    const itemsAfterwards = given.map(named);
    const seen = { atFirst, startedByTurn, started, outcome, unhandled, itemsAfterwards };
    endOther();
    return seen;
  };`);

function expected([items, limit, turns]: Story): Record<string, unknown> {
  let started = Math.min(limit, items.length);
  let failed = false;
  const startedByTurn: number[] = [];
  for (let at = 0, running = started; running > 0; at++) {
    const ended = Math.min(turns[at]?.length ?? running, running);
    failed ||= turns[at]?.[0]?.failsWith !== undefined;
    const more = failed ? 0 : Math.min(ended, items.length - started);
    started += more;
    running += more - ended;
    startedByTurn.push(started);
  }
  return {
    atFirst: items.slice(0, limit),
    startedByTurn,
    started: items.slice(0, started),
    outcome: failed
      ? { rejectedWithFailure: 1 }
      : { results: items.map((item, at) => (at % 2 || item === 'a promise' ? [at] : item)) },
    unhandled: 0,
    itemsAfterwards: items,
  };
}

const ITEMS = [
  'a',
  'b',
  'c',
  0,
  '',
  null,
  false,
  [1, 2],
  'undefined',
  'an Error',
  'an object',
  'a function',
  'a promise',
];

function story({ int, pick, list, chance }: Random): Story {
  const limit = chance(0.1) ? pick([20, 130]) : int(1, 5);
  const items = list(() => pick(ITEMS), { min: limit > 5 ? limit : 1, max: limit + 12 });
  const turn = (): Turn => list(() => ({ place: int(0, 5) }), { min: 1, max: pick([1, 3]) });
  return [items, limit, list(turn, { max: 16 })];
}

/** One task fails once some have ended. Others end or fail after it, in the same turn or in later ones. */
function failingStory(random: Random): Story {
  const { int, pick, list, chance } = random;
  const [items, limit] = story(random);
  const ends = (): End => ({ place: int(0, 5) });
  const fails = (): End => ({
    ...ends(),
    failsWith: pick(['an Error', 'an Error', 'text', null, 0, '', false, { code: 1 }]),
  });
  const some = (min: number): Turn => list(() => (chance() ? fails() : ends()), { min, max: 3 });
  const before = list(() => [ends()], { max: Math.min(pick([2, 16]), items.length - 1) });
  return [items, limit, [...before, [fails(), ...some(0)], ...list(() => some(1), { max: 4 })]];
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
        const inOrder = results.every((result, at) => result === -at);

        // A task that never ends holds up no later one, and a limit that is never reached holds up none at all.
        const startedWhileOneRuns = [];
        for (const limit of [2, 5000]) {
          let started = 0;
          mapLimit([...Array(1100).keys()], limit, async (at) => {
            started++;
            if (at === 0 || limit > 2) await new Promise(() => {});
          });
          for (let seen = -1; seen < started; ) {
            seen = started;
            for (let turn = 0; turn < 3; turn++) await new Promise((end) => setTimeout(end));
          }
          startedWhileOneRuns.push(started);
        }
        return { length: results.length, inOrder, startedWhileOneRuns };`;
      return allOf(
        await plays(story, 'outcome', 'itemsAfterwards')(context),
        sameData(await evalNode(context, source), { length: 20_000, inOrder: true, startedWhileOneRuns: [1100, 1100] }),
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
      'stops-a-moment-late': {
        edits: [{ file, from: 'failed = true;', to: 'queueMicrotask(() => { failed = true; });' }],
      },
    },
  },
});
