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

/** Each of these is an item like any other. They are written as `inspect` shows them. */
const ODD_ITEMS = ['undefined', 'null', '0', "''", 'false', 'NaN', '[ 1, 2 ]', "'same'"];

/** The list has this length, and repeats these kinds of item. */
type Call = [length: number, kinds: string[], requested: number, perPage: number];

// A product on the page is given as its place in the list. One list is refilled for every call, as a live one would be.
const PAGE = nodeFunction(`
  const { paginate } = await load('./paginate.js');
  const { inspect } = require('node:util');
  const odd = new Map([${ODD_ITEMS}].map((item) => [inspect(item), item]));
  const list = [];
  return (length, kinds, requested, perPage) => {
    list.length = length;
    for (let at = 0; at < length; at++) {
      const kind = kinds[at % kinds.length];
      list[at] = odd.has(kind) ? odd.get(kind) : { at };
    }
    const before = [...list];
    const result = paginate(list, requested, perPage);
    // Neither a later call nor a change to a page may reach anything else.
    Reflect.set(paginate(list, 1, perPage + 1).items, 0, 'changed by the caller');
    return {
      ...result,
      items: result.items.map((item) => (item && item === before[item.at] ? item.at : inspect(item))),
      listIsUnchanged: list.length === length && before.every((item, at) => Object.is(item, list[at])),
    };
  };`);

/** Compares these fields of the result, and sees that the list is left as it was. */
function pages(call: (random: Random, perPage: number) => [number, number], ...fields: string[]): GeneratedCheck {
  return generated({
    input: (random): Call => {
      const { chance, pick, int, list } = random;
      const perPage = chance(0.08) ? pick([25, 120, 1100]) : int(1, 7);
      const [length, requested] = call(random, perPage);
      const kinds = list(() => (chance(0.3) ? pick(ODD_ITEMS) : 'product'), { min: 1, max: 5 });
      return [length, kinds, requested, perPage];
    },
    program: PAGE,
    oracle: ([length, kinds, requested, perPage]) => {
      const pageCount = Math.ceil(length / perPage) || 1;
      const page = Math.min(pageCount, Math.max(1, requested));
      const start = (page - 1) * perPage;
      const items = Array.from({ length: Math.min(perPage, length - start) }, (_, index) => {
        const kind = kinds[(start + index) % kinds.length];
        return kind === 'product' ? start + index : kind;
      });
      const all = { items, page, pageCount, hasNext: page < pageCount };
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
function inRange({ int, chance, pick }: Random, perPage: number): [number, number] {
  const pageCount = int(1, perPage < 8 && chance(0.1) ? 11_000 : 12);
  return [pageCount * perPage - pick([0, perPage - 1, int(0, perPage - 1)]), pageCount - int(0, pageCount - 1)];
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
        const beyond = pick([1, 1, 2, 4, 9, 1000, 2 ** 32]);
        return [length, pick([last + beyond, 1 - beyond])];
      },
      ...ALL,
    ),
    'gives an empty list one page': pages(({ pick }) => [0, pick([1, 0, 2, -1, 50, 2 ** 32])], ...ALL),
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
      'peeks-at-the-next-item': {
        edits: [{ file, from: 'page < pageCount', to: 'list[page * perPage] !== undefined' }],
      },
    },
  },
});
