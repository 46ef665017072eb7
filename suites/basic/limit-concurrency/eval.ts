import { type CheckFunction, defineTest, evalNode, sameData } from 'evalfarm';

// The check ends each task itself, so the order of events does not depend on the machine's speed.
const HARNESS = `
  const { mapLimit } = await load('./map-limit.js');
  const pause = async () => {
    for (let turn = 0; turn < 5; turn++) await new Promise((resolve) => setTimeout(resolve, 10));
  };
  const started = [];
  const tasks = {};
  let outcome = 'still pending';
  const begin = async (items, limit) => {
    const task = (item) => new Promise((resolve, reject) => {
      started.push(item);
      tasks[item] = { resolve, reject };
    });
    mapLimit(items, limit, task).then(
      (results) => { outcome = { results }; },
      (error) => { outcome = { error: error.message }; },
    );
    await pause();
  };
  const end = async (item, error) => {
    if (!tasks[item]) throw new Error('the task for ' + item + ' should have started by now');
    if (error) tasks[item].reject(error);
    else tasks[item].resolve(item.toUpperCase());
    await pause();
  };
`;

function gives(source: string, expected: unknown): CheckFunction {
  return async (context) => sameData(await evalNode(context, HARNESS + source), expected);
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
    'gives results in the order of the items': gives(
      `await begin(['a', 'b', 'c'], 5);
       for (const item of 'cab') await end(item);
       return outcome;`,
      { results: ['A', 'B', 'C'] },
    ),
    'starts only as many as the limit': gives(`await begin([...'abcdef'], 3); return started;`, ['a', 'b', 'c']),
    'fills a free slot at once': gives(
      `await begin([...'abcdef'], 2);
       for (const item of 'bc') await end(item);
       return started;`,
      ['a', 'b', 'c', 'd'],
    ),
    // Every running task is ended, since the prompt allows rejecting either before or after that.
    'stops at the first failure': gives(
      `await begin([...'abcde'], 3);
       await end('b', new Error('first'));
       await end('a', new Error('second'));
       await end('c');
       return { started, outcome };`,
      { started: ['a', 'b', 'c'], outcome: { error: 'first' } },
    ),
    'resolves for no items': gives('await begin([], 2); return outcome;', { results: [] }),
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
