import {
  allOf,
  defineTest,
  type GeneratedCheck,
  generated,
  nodeFunction,
  type Random,
  sameData,
  sameLines,
} from 'evalfarm';

/** Some items are falsy, lists or repeated, and each is still an item. */
const ODD_ITEMS = [0, null, '', [1, 2], 'same', 'same'];
const listOf = (length: number): unknown[] =>
  Array.from({ length }, (_, index) => (index % 3 === 2 ? ODD_ITEMS[((index - 2) / 3) % ODD_ITEMS.length] : index + 1));

/** Compares these fields of the result, and sees that the list is left as it was. */
function pages(call: (random: Random, perPage: number) => [number, number], ...fields: string[]): GeneratedCheck {
  return generated({
    input: (random): [unknown[], number, number] => {
      const perPage = random.chance(0.1) ? random.pick([25, 120]) : random.int(1, 7);
      const [length, requested] = call(random, perPage);
      return [listOf(length), requested, perPage];
    },
    program: nodeFunction(`
      const { paginate } = await load('./paginate.js');
      return (list, requested, perPage) => {
        const before = JSON.stringify(list);
        return { ...paginate(list, requested, perPage), listIsUnchanged: JSON.stringify(list) === before };
      };`),
    oracle: ([list, requested, perPage]) => {
      const pageCount = Math.ceil(list.length / perPage) || 1;
      const page = Math.min(pageCount, Math.max(1, requested));
      const all = { items: list.splice((page - 1) * perPage, perPage), page, pageCount, hasNext: page < pageCount };
      return {
        ...Object.fromEntries(Object.entries(all).filter(([key]) => fields.includes(key))),
        listIsUnchanged: true,
      };
    },
    compare: (actual, expected) => sameData(actual, expected, { extraKeys: true }),
    count: 120,
  });
}

/** A list that is not empty, and one of its pages. */
function inRange({ int }: Random, perPage: number): [number, number] {
  const pageCount = int(1, 12);
  return [pageCount * perPage - int(0, perPage - 1), pageCount - int(0, pageCount - 1)];
}

const ALL = ['items', 'page', 'pageCount', 'hasNext'];
const file = 'paginate.js';

export default defineTest({
  tags: ['javascript', 'smoke'],
  prompt: `The last products of the catalogue can't be reached: \`node catalogue.js 3\` should show the kettle, but it
shows page 2 again. Fix paginate.js, and while you're there, make sure it does everything that its comment says.`,
  checks: {
    'reaches a last page that is not full': async (context) =>
      allOf(
        await pages(inRange, 'items', 'page', 'pageCount')(context),
        sameLines(await context.exec('node catalogue.js 3'), ['kettle', 'Page 3 of 3']),
      ),
    'offers no next page after a full last one': pages(inRange, 'hasNext'),
    'takes the nearest page when out of range': pages(
      ({ int, pick }, perPage) => {
        const length = int(1, 5 * perPage);
        const last = Math.ceil(length / perPage);
        return [length, pick([0, last + 1, -1, -3, last + 9, 2 ** 32 + 1, -(2 ** 32) + 2])];
      },
      ...ALL,
    ),
    'gives an empty list one page': pages(({ pick }) => [0, pick([1, 0, 2, -1, 50])], ...ALL),
    'still gives the pages before the last': {
      weight: 0,
      check: pages(
        ({ int }, perPage) => {
          const pageCount = int(2, 12);
          return [pageCount * perPage, int(1, pageCount - 1)];
        },
        ...ALL,
      ),
    },
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'export const paginate = () => ({ items: ["kettle"], page: 3, pageCount: 3 });' > paginate.js`,
      'only-the-report': `sed -i 's/Math.floor/Math.ceil/' paginate.js`,
      'always-one-more': { edits: [{ file, from: 'Math.ceil(', to: '1 + Math.floor(' }] },
    },
  },
});
