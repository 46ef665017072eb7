import {
  type Check,
  defineTest,
  type GeneratedCheck,
  generated,
  pythonFunction,
  raises,
  sameJson,
  shellQuote,
  type Verdict,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { type Mix, pennies, returnsOf, shopAndOrder } from './inputs.ts';
import type { Entry, Kind, Order, Shop } from './model.ts';
import { quote, refunds } from './oracle.ts';
import { STORES, type Store, storeAndOrder } from './stores.ts';

const UNIT_KINDS: Kind[] = ['percent', 'amount', 'multibuy', 'bundle'];
const KINDS: Kind[] = [...UNIT_KINDS, 'spend', 'shipping'];
const EFFORT = { count: 60, timeoutMs: 20_000 };

/** Work that cannot quote this fails everything, which saves a search for the smallest input of each result. */
const PLAIN: [Shop, Order] = [
  {
    utc_offset_minutes: 0,
    categories: { home: null },
    products: { A: { price: 200, categories: ['home'], tax: 'low', grams: 100 } },
    tax_rates: { low: 700 },
    shipping: { post: { base: 300, per_kg: 0 } },
    promotions: [],
  },
  {
    placed_at: '2031-03-01T12:00:00+00:00',
    customer: { groups: [], uses: {} },
    lines: [{ sku: 'A', quantity: 1 }],
    shipping: 'post',
    codes: [],
  },
];
const QUOTE_PLAIN = 'import json, sys, till; print(); print(json.dumps(till.quote(*json.loads(sys.argv[1]))))';

const program = (name: string): ReturnType<typeof pythonFunction> =>
  pythonFunction(`
    import till
    def call(*arguments):
        before = repr(arguments)
        result = till.${name}(*arguments)
        assert repr(arguments) == before, "it changed its arguments"
        return result
    call`);

function quotes(mix: Mix): GeneratedCheck {
  return generated({
    ...EFFORT,
    input: (random) => shopAndOrder(random, mix),
    program: program('quote'),
    // The oracle counts unit by unit.
    oracle: mix.features?.includes('bulk') ? 'reference' : ([shop, order]) => quote(shop, order),
  });
}

/** The limit is on CPU time, which a busy machine does not use up. The reference needs a few tenths of a second at most. */
const QUOTE_IN_TIME = pythonFunction(`
    import os, signal, till
    def give_up(*_):
        os.write(2, b"one quote used over 8 s of CPU")
        os._exit(1)
    signal.signal(signal.SIGPROF, give_up)
    def call(shop, order):
        signal.setitimer(signal.ITIMER_PROF, 8)
        return till.quote(shop, order)
    call`);

function quotesIn(store: Store): GeneratedCheck {
  return generated({
    count: store.orders,
    timeoutMs: 240_000,
    input: (random) => storeAndOrder(random, store),
    program: QUOTE_IN_TIME,
    oracle: 'reference',
  });
}

function refunded(mix: Mix): GeneratedCheck {
  return generated({
    ...EFFORT,
    input: (random): [Shop, Order, Entry[][]] => {
      const [shop, order] = shopAndOrder(random, mix);
      return [shop, order, returnsOf(random, order)];
    },
    program: program('refunds'),
    oracle: (input) => refunds(...input) ?? raises('ValueError'),
  });
}

function each(checks: Record<string, GeneratedCheck>): Check {
  return {
    usesReference: Object.values(checks).some(({ usesReference }) => usesReference),
    group: async (context) => {
      const results: Record<string, Verdict> = {};
      const plain = sameJson(
        { ...context, timedOut: false, stdout: context.stdout.trim().split('\n').at(-1) ?? '' },
        quote(...PLAIN),
      );
      for (const [name, check] of Object.entries(checks))
        results[name] =
          plain.score === 1 ? await check(context) : verdict(false, `with no promotions: ${plain.reason}`);
      return results;
    },
  };
}

export default defineTest({
  tags: ['python', 'feature'],
  prompt: `Add promotions to our pricing package, till, as docs/promotions.md specifies. till.quote(shop, order) and
till.refunds(shop, order, returns) keep their arguments, and must not change them. All of today's rules and conventions go on
holding, for promotions too, unless the specification says otherwise. example.json has a shop, an order and its quote.
Use only the standard library.`,
  run: `python3 -c ${shellQuote(QUOTE_PLAIN)} ${shellQuote(JSON.stringify(PLAIN))}`,
  limits: { timeout: '30m', maxTurns: 100, checkTimeout: '10m' },
  checks: {
    'discounts units': each({
      'percent and amount': quotes({ kinds: ['percent', 'amount'] }),
      multibuy: quotes({ kinds: ['multibuy'] }),
      bundles: quotes({ kinds: ['bundle'], features: ['targets'] }),
      'bundles that save nothing': quotes({ kinds: ['bundle'], features: ['ties'], most: 3 }),
      claims: quotes({ kinds: UNIT_KINDS, most: 4 }),
      'floors and caps': quotes({ kinds: UNIT_KINDS, features: ['floors', 'caps'], most: 3 }),
      'wholesale quantities': quotes({ kinds: KINDS, features: ['bulk', 'floors'], most: 3 }),
    }),
    'discounts the spend and shipping': each({
      tiers: quotes({ kinds: ['spend'], most: 2 }),
      'spend with floors and caps': quotes({ kinds: ['spend'], features: ['floors', 'caps'], most: 2 }),
      'odd cents of the spend': generated({
        ...EFFORT,
        count: 150,
        input: pennies,
        program: program('quote'),
        oracle: (input) => quote(...input),
      }),
      shipping: quotes({ kinds: ['shipping'], features: ['caps', 'targets'], most: 2 }),
      stages: quotes({ kinds: ['percent', 'multibuy', 'spend', 'shipping'], most: 5 }),
    }),
    'knows where a promotion holds': each({
      targets: quotes({ kinds: ['amount'], features: ['targets'], most: 2 }),
      'days and hours': quotes({ kinds: ['spend'], features: ['times'], most: 4 }),
      codes: quotes({ kinds: ['percent', 'spend'], features: ['codes', 'times', 'customers', 'exclusive'], most: 4 }),
    }),
    'chooses for the customer': each({
      exclusive: quotes({ kinds: KINDS, features: ['exclusive'], most: 5 }),
      alone: quotes({ kinds: ['percent', 'spend', 'shipping'], features: ['alone', 'exclusive'], most: 5 }),
      ties: quotes({ kinds: ['percent', 'amount', 'spend'], features: ['ties', 'exclusive', 'alone'], most: 5 }),
      'everything at once': quotes({
        kinds: KINDS,
        features: ['targets', 'floors', 'caps', 'customers', 'codes', 'exclusive', 'alone'],
        most: 5,
      }),
    }),
    'chooses in a department store': each(
      Object.fromEntries(Object.entries(STORES).map(([name, store]) => [name, quotesIn(store)])),
    ),
    refunds: each({
      'lost discounts': refunded({ kinds: [...UNIT_KINDS, 'spend'], most: 2 }),
      'lost free shipping': refunded({ kinds: ['shipping', 'percent'], features: ['targets'], most: 3 }),
      'no new choice': refunded({ kinds: KINDS, features: ['exclusive', 'alone', 'floors'], most: 5 }),
    }),
  },
  equivalentMutants: [
    {
      file: 'till/search.py',
      from: 'rate = max((rate for bit, rate in enumerate(rates) if flags >> bit & 1), default=0)',
      to: 'rate = max((rate for bit, rate in enumerate(rates) if flags >> bit & 1), default=1)',
      reason: 'The fee is at most 1,000 here, and one basis point of that rounds to 0.',
    },
  ],
  solutions: {
    wrong: {
      'hard-coded': {
        files: {
          'till/__init__.py': `import json
quote = lambda shop, order: json.load(open("example.json"))["quote"]
refunds = lambda shop, order, returns: [4176]
`,
        },
      },
      'claims-for-nothing': mutant('till/promotions.py', [
        'if any(amount for _, amount in discounts):\n                free',
        'if True:\n                free',
      ]),
      'ignores-the-day-before': mutant('till/eligibility.py', ['days=1', 'days=0']),
      'keeps-the-first-tie': mutant('till/quote.py', [', sorted(one["applied"]))', ')']),
      'does-not-round-the-tax': mutant('till/search.py', ['rounding = ALL * len(rates)', 'rounding = 0']),
      'retaxes-shipping': mutant('till/quote.py', ['original["lines"] if original else lines', 'lines']),
    },
  },
});
