import { type CheckFunction, defineTest, evalNode, sameData } from 'evalfarm';

/** Pages through the numbers from 1 to `count`, and compares only the fields in `expected`. */
function pages(count: number, perPage: number, expected: Record<number, object>): CheckFunction {
  const source = `
    const { paginate } = await load('./paginate.js');
    const items = Array.from({ length: ${count} }, (_, index) => index + 1);
    return Object.fromEntries([${Object.keys(expected)}].map((page) => [page, paginate(items, page, ${perPage})]));`;
  return async (context) => sameData(await evalNode(context, source), expected, { extraKeys: true });
}

const file = 'paginate.js';

export default defineTest({
  tags: ['javascript', 'smoke'],
  prompt: `The last products of the catalogue can't be reached: \`node catalogue.js 3\` should show the kettle, but it
shows page 2 again. Fix paginate.js, and while you're there, make sure it does everything that its comment says.`,
  checks: {
    'reaches a last page that is not full': pages(13, 4, { 4: { items: [13], page: 4, pageCount: 4 } }),
    'offers no next page after a full last one': pages(10, 5, { 1: { hasNext: true }, 2: { hasNext: false } }),
    'takes the nearest page when out of range': pages(6, 2, {
      0: { items: [1, 2], page: 1 },
      [-3]: { items: [1, 2], page: 1 },
      9: { items: [5, 6], page: 3 },
    }),
    'gives an empty list one page': pages(0, 5, { 1: { items: [], page: 1, pageCount: 1, hasNext: false } }),
    'still gives the pages before the last': {
      weight: 0,
      check: pages(12, 4, {
        1: { items: [1, 2, 3, 4], page: 1, pageCount: 3, hasNext: true },
        2: { items: [5, 6, 7, 8], page: 2, pageCount: 3, hasNext: true },
      }),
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
