import {
  type CheckContext,
  type Comparison,
  defineTest,
  fastEnough,
  generated,
  nodeFunction,
  shellQuote,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { eachInNode, judgeCases, type Outcome } from '../batch.ts';
// @ts-expect-error The workspace is plain JavaScript.
import { reconcile } from './files/reconcile.js';
import { MONTHS } from './months.ts';
import { type Books, QUIRKS, randomBooks } from './quirks.ts';

/** Calls twice, to show state that is kept between calls, and gives the books back, to show changes to them. */
const RUN = `
  const { reconcile } = await load('./reconcile.js');
  const run = (books) => ({ first: reconcile(books), second: reconcile(books), books });`;

function asBefore(books: Books): unknown {
  return JSON.parse(JSON.stringify({ first: reconcile(books), second: reconcile(books), books }));
}

/** The flags keep the garbage collector and its threads from making up most of the time. */
const node = (source: string): string =>
  `node --single-threaded-gc --min-semi-space-size=64 --input-type=module -e ${shellQuote(source)}`;

/** The right solutions take 2 to 5 times the baseline, and the starting code hundreds of times. */
function isFast(context: CheckContext, { source, digest }: (typeof MONTHS)[string]): Promise<Comparison> {
  return fastEnough(context, {
    command: node(`
      import { createHash } from 'node:crypto';
      import { reconcile } from './reconcile.js';
      ${source}
      console.log(createHash('sha256').update(JSON.stringify(Object.entries(reconcile(books)).sort(([a], [b]) => (a < b ? -1 : 1)))).digest('hex'));`),
    baseline: node(`${source}\nJSON.parse(JSON.stringify(books));\nconsole.log('${digest}');`),
    factor: 15,
  });
}

let timings: Promise<Record<string, Comparison>> | undefined;

/** Three checks need the timings, which are taken once. */
function timed(context: CheckContext): Promise<Record<string, Comparison>> {
  timings ??= (async () => {
    const results: Record<string, Comparison> = {};
    for (const [name, month] of Object.entries(MONTHS)) results[name] = await isFast(context, month);
    return results;
  })();
  return timings;
}

/** The starting code has all its quirks, so they count only in code that is faster. */
async function isFaster(context: CheckContext): Promise<boolean> {
  return Object.values(await timed(context)).some(({ score }) => score === 1);
}

const NOT_FASTER = 'no large month was both right and fast enough';

const onRandomBooks = generated({
  input: (random): [Books] => [randomBooks(random)],
  program: nodeFunction(`${RUN}\nreturn run;`),
  oracle: ([books]) => asBefore(books),
});

export default defineTest({
  tags: ['javascript', 'performance'],
  limits: { timeout: '30m', maxTurns: 120, checkTimeout: '2m' },
  prompt: `reconcile(books) takes minutes for our largest client, who has about 30,000 statement lines and as many invoices. Make it take well under a second at that size.

That must hold for any books that README.md allows. We have had months in which one customer had nearly all the invoices, in which amounts, memos, due days or invoice numbers were nearly all the same, in which nearly every payment came with a discount, and in which hardly anything matched.

The results have been audited, so they must stay exactly what they are today, for all such books: the same entries in the same order, with the same numbers to the last bit, even where today's result looks like a mistake. Use no packages.`,
  checks: {
    'is fast': { weight: 5, group: timed },
    'keeps its quirks': {
      weight: 4,
      group: (context) => {
        const run = async (inputs: unknown[]): Promise<Outcome[]> =>
          (await isFaster(context)) ? eachInNode(context, RUN, inputs) : inputs.map(() => ({ error: NOT_FASTER }));
        return judgeCases(QUIRKS, run, (books) => books, asBefore);
      },
    },
    'gives the same results for any books': async (context) =>
      (await isFaster(context)) ? onRandomBooks(context) : verdict(false, NOT_FASTER),
  },
  equivalentMutants: [
    {
      file: 'references.js',
      from: 'for (let at = 0, node = 0; at < memo.length; at++) {',
      to: 'for (let at = 0, node = 0; at <= memo.length; at++) {',
      reason: 'The code past the end is NaN, which equals no letter, so the last step finds nothing.',
    },
  ],
  solutions: {
    wrong: {
      'hard-coded': `echo "export const reconcile = () => ($(node cli.js sample.json));" > new.js && mv new.js reconcile.js`,
      'compares-amounts-as-numbers': mutant('statement.js', ['kept[index].amount == line.amount', 'true']),
      'settles-doubts-out-of-turn': mutant('discounts.js', ['moment > now ? moment : moment + lines.length', 'moment']),
      'goes-over-all-lines-for-each-discount': mutant('discounts.js', [
        '    matched.add(line);',
        '    matched.add(line);\n    work.lines = lines.filter((other) => other !== line);',
      ]),
      'leaves-the-ranks-quadratic': mutant('summary.js', [
        'balances.length - firstWhere(balances, (balance) => balance > invoice.balance)',
        'open.filter((other) => other.balance > invoice.balance).length',
      ]),
    },
  },
});
