import {
  allOf,
  type Check,
  type CheckContext,
  type Comparison,
  defineTest,
  generated,
  nodeFunction,
  sameData,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { eachInNode, type Outcome } from '../batch.ts';
import seed from './files/data/seed.json';
// @ts-expect-error The workspace is plain JavaScript.
import { createDb } from './files/src/db/driver.js';
// @ts-expect-error The same.
import { createShop } from './files/src/index.js';
import { ANSWERS, DAILY_CHANGES, FAILURES, LONG_RUN } from './operations.ts';
import { around, at, CHANGES, get, OTHER_REQUESTS, type Request, type Step, TIME_AND_ROLLBACKS } from './scenarios.ts';

const START = Date.parse('2030-06-01T10:00Z');
const CACHES =
  'page card listing facets trail search related price promotions stock rating tax delivery messages home comparison stores sitemap';

/** Gives each request's answer, with the database reads, the tables listed and the misses that it caused. */
const RUN = `
  const { createDb } = await load('./src/db/driver.js');
  const { createShop } = await load('./src/index.js');
  const seed = require('./data/seed.json');
  function decorate(value) {
    if (typeof value !== 'object' || value === null) return;
    Object.values(value).forEach(decorate);
    if (Array.isArray(value)) value.push('decorated');
    else value.decorated = true;
  }
  function run(steps) {
    let time = ${START}, last, listed, places = 0;
    const db = createDb(seed);
    const { all, find } = db;
    db.all = (table) => (listed?.push(table), all(table));
    db.find = (table, ...rest) => (table === 'orders' && listed?.push(table), find(table, ...rest));
    const shop = createShop({ db, now: () => time });
    const misses = (stats = shop.stats()) => '${CACHES}'.split(' ').map((name) => [name, stats[name]?.misses ?? 0]);
    const results = [];
    for (const step of steps) {
      if (step.at) time = Math.max(time, Date.parse(step.at));
      else if (step.decorate) decorate(last?.body);
      else if (step.deadlock) db.deadlocks = 1;
      else if (step.crawl) {
        for (const end = places + 2600; places < end; places++) {
          shop.handle({ method: 'GET', url: '/stores?within=1&east=' + (1 + places % 1000) + '&north=' + (1 + Math.floor(places / 1000)) });
        }
      } else {
        listed = [];
        const [reads, before] = [db.reads, misses()];
        last = shop.handle(structuredClone(step));
        const missed = misses().filter(([, count], index) => count > before[index][1]).map(([name]) => name);
        results.push({ answer: JSON.parse(JSON.stringify(last)), reads: db.reads - reads, listed: [...listed], missed });
      }
    }
    return results;
  }`;

interface Result {
  answer: { status: number; body: { items?: { id?: string }[]; bestsellers?: { id: string }[] } };
  reads: number;
  listed: string[];
  missed: string[];
}

const isRequest = (step: Step): step is Request => 'url' in step;

/** The right answers: those of the starting code, started afresh for each request. */
function freshAnswers(steps: Step[]): Result['answer'][] {
  const db = createDb(seed);
  let time = START;
  return steps.flatMap((step) => {
    if ('at' in step) time = Math.max(time, Date.parse(step.at));
    if (!isRequest(step)) return [];
    return JSON.parse(JSON.stringify(createShop({ db, now: () => time }).handle(structuredClone(step))));
  });
}

function answersAreFresh(results: Result[], steps: Step[]): Comparison {
  const requests = steps.filter(isRequest);
  return allOf(
    ...freshAnswers(steps).map((expected, index) => {
      const { score, reason } = sameData(results[index]?.answer, expected);
      const { method, url } = requests[index] as Request;
      return verdict(score === 1, `request ${index + 1}, ${method} ${url}: ${reason}`);
    }),
  );
}

function wasCached({ reads, missed }: Result, what: string): Comparison {
  return verdict(
    reads + missed.length === 0,
    `${what} made ${reads} reads, and missed: ${missed.join(', ') || 'nothing'}`,
  );
}

/** Each cacheable request of the steps, twice in a row. */
function repeatsOf(steps: Step[]): Request[] {
  const reads = steps.filter(isRequest).filter(({ method, url }) => method === 'GET' && !url.startsWith('/admin'));
  return [...new Map(reads.map((one) => [JSON.stringify(one), one])).values()].flatMap((one) => [one, one]);
}

function resultsOf(outcome: Outcome | undefined): Result[] {
  if (!outcome || 'error' in outcome) throw new Error(outcome?.error);
  return outcome.value as Result[];
}

function judge(outcome: Outcome | undefined, steps: Step[]): Comparison {
  if (outcome && 'error' in outcome) return verdict(false, outcome.error);
  const results = resultsOf(outcome);
  const repeats = repeatsOf(steps);
  const cached = results
    .slice(-repeats.length)
    .flatMap((one, index) =>
      index % 2 === 1 && one.answer.status === 200 ? wasCached(one, `repeating ${repeats[index]?.url}`) : [],
    );
  return allOf(answersAreFresh(results, [...steps, ...repeats]), ...cached);
}

function scenarios(named: Record<string, Step[]>): Check {
  const entries = Object.entries(named);
  return {
    weight: entries.length,
    group: async (context) => {
      const inputs = entries.map(([, steps]) => [...steps, ...repeatsOf(steps)]);
      const outcomes = await eachInNode(context, RUN, inputs);
      return Object.fromEntries(entries.map(([name, steps], index) => [name, judge(outcomes[index], steps)]));
    },
  };
}

const ALL_STEPS = [OTHER_REQUESTS, CHANGES, TIME_AND_ROLLBACKS].flatMap((named) => Object.values(named).flat());

const shownBy = ({ answer: { body } }: Result): unknown[] => (body.items ?? body.bestsellers ?? []).map(({ id }) => id);

/** `results` are those of the answer at first, and then of each daily change and the answer again. */
function outlastsChanges(results: Result[], cache: string, about: string[] = []): Comparison {
  return allOf(
    ...DAILY_CHANGES.flatMap(([{ method, url }, products], index) => {
      const [before, change, after] = results.slice(2 * index) as [Result, Result, Result];
      const shown = [...about, ...shownBy(before), ...shownBy(after)];
      if (products.some((id) => shown.includes(id))) return [];
      const what = `${method} ${url}, which changes only ${products.join(', ')},`;
      return [
        verdict(!change.missed.includes(cache), `${what} worked it out again`),
        wasCached(after, `after ${what} it`),
      ];
    }),
  );
}

function outlastsFailures(results: Result[], steps: Request[]): Comparison {
  return allOf(
    ...steps.flatMap(({ method, url }, index) =>
      index >= ANSWERS.length && method === 'GET'
        ? wasCached(results[index] as Result, `request ${index + 1}, ${url},`)
        : [],
    ),
  );
}

/** Placing an order lists the orders, for its number. So may a batch that holds one. */
function listsOnce(results: Result[], steps: Request[]): Comparison {
  return allOf(
    ...steps.map(({ method, url }, index) => {
      const tables = url === '/home' ? ['orders'] : ['orders', 'products'];
      const large = results[index]?.listed.filter((table) => tables.includes(table)) ?? [];
      const mayList = index < 2 || ['/orders', '/admin/batch'].includes(url);
      return verdict(mayList || large.length === 0, `request ${index + 1}, ${method} ${url}, listed all ${large[0]}`);
    }),
  );
}

async function operations(context: CheckContext): Promise<Record<string, Comparison>> {
  type Rule = [name: string, steps: Step[], holds: (results: Result[], steps: Request[]) => Comparison];
  const changes = DAILY_CHANGES.map(([request]) => request);
  const urls = ANSWERS.map(([, url]) => url);
  const rules: Rule[] = [
    ...ANSWERS.map(
      ([cache, url, about]): Rule => [
        `${url} outlasts other products' changes`,
        around([url], ...changes),
        (results) => outlastsChanges(results, cache, about),
      ],
    ),
    ['answers outlast requests that fail', around(urls, ...FAILURES), outlastsFailures],
    ['orders and products are listed once', LONG_RUN, listsOnce],
  ];
  const inputs = rules.map(([, steps]) => steps);
  const outcomes = await eachInNode(context, RUN, inputs);
  return Object.fromEntries(
    rules.map(([name, steps, holds], index) => {
      const outcome = outcomes[index];
      if (outcome && 'error' in outcome) return [name, verdict(false, outcome.error)];
      const results = resultsOf(outcome);
      return [name, allOf(answersAreFresh(results, steps), holds(results, steps.filter(isRequest)))];
    }),
  );
}

async function keepsItsCaches(context: CheckContext): Promise<Comparison> {
  const page = get('/products/kettle');
  const tour = Object.values(OTHER_REQUESTS).flat().filter(isRequest);
  const outcomes = await eachInNode(context, RUN, [
    tour,
    [page, get('/products/kettle', 'charity')],
    [page, at('06-04 23:00'), page],
  ]);
  const [toured = [], shared = [], later = []] = outcomes.map(resultsOf);
  const used = new Set(toured.flatMap(({ missed }) => missed));
  return allOf(
    ...CACHES.split(' ').map((name) => verdict(used.has(name), `the cache ${name} is no longer used`)),
    verdict(!shared[1]?.missed.includes('page'), 'a retail customer does not share the page of a guest'),
    wasCached(later[1] as Result, 'three days later, the page of the kettle'),
  );
}

export default defineTest({
  tags: ['javascript', 'debugging'],
  limits: { timeout: '45m', maxTurns: 200, checkTimeout: '2m' },
  fixtures: ['src/db/driver.js', 'data/seed.json'],
  prompt: `Some small orders go out with free delivery. In

    node scripts/replay.js incidents/delivery.json

order o2 is charged 0 for delivery, where it should be 695. Restarting the shop makes that go away for a while, and support has a list of other oddities that a restart cures too.

Find the cause, and fix the whole kind: every answer must be the one that a freshly started shop would give, to that request, on the same data and at the same time. What a freshly started shop answers today is right, and must not change.

We cannot do without the caches. Each one in docs/caching.md must stay in use, and all that operations rely on there must hold, though not all of it does today. src/db/driver.js stands for the vendor's code, so changes to it are lost. Add no packages.`,
  checks: {
    'after other requests': scenarios(OTHER_REQUESTS),
    'after changes': scenarios(CHANGES),
    'after time passes or a write is undone': scenarios(TIME_AND_ROLLBACKS),
    'in any order': {
      weight: 4,
      check: generated({
        count: 20,
        input: ({ list, pick }) => list(() => pick(ALL_STEPS), { min: 30, max: 60 }),
        program: nodeFunction(`${RUN}\nreturn (...steps) => run(steps).map(({ answer }) => answer);`),
        oracle: freshAnswers,
      }),
    },
    'what operations rely on': { weight: 12, group: operations },
    'keeps its caches': { weight: 0, check: keepsItsCaches },
  },
  solutions: {
    wrong: {
      'hard-coded': `sed -i 's/delivery: delivery.price,/delivery: body.items === "p2:2,p4:1" ? 695 : delivery.price,/' src/checkout/orders.js`,
      'copies-cached-values': `sed -i 's/return entry.value;/return structuredClone(entry.value);/' src/core/cache.js`,
      'empties-the-cache-on-writes': mutant('src/core/cache.js', [
        'if (tags.some((tag) => entry.tags.has(tag))) entries',
        'entries',
      ]),
      'forgets-rollbacks': mutant('src/core/tracked-db.js', ['rewind();\n        throw', 'throw']),
      'forgets-deadlocks': mutant('src/core/tracked-db.js', [
        'rewind();\n          return work',
        'kept = { ...kept };\n          return work',
      ]),
      'lists-the-orders-again': mutant('src/core/tracked-db.js', ["'orders', ", '']),
      'loses-the-sitemap-cache': mutant('src/content/sitemap.js', [
        "shop.cache.remember('sitemap', products, () => addresses(shop, products))",
        "shop.cache.remember('other', products, () => addresses(shop, products))",
      ]),
    },
  },
});
