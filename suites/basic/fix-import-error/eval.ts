import {
  type Comparison,
  command,
  defineTest,
  generated,
  type Program,
  pythonFunction,
  type Random,
  sameData,
} from 'evalfarm';
import { onEach } from '../../inputs.ts';

type Row = { name: string; price: number; quantity: number };
type Settings = { [key: string]: unknown };

const DEFAULTS = { report: { currency: 'EUR', label: 'Total' } };

const unitPrice = ({ price, quantity }: Row): number => (quantity >= 100 ? price * 0.9 : price);
const worth = (row: Row): number => unitPrice(row) * row.quantity;
const quote = (rows: Row[]): number => rows.reduce((sum, row) => sum + worth(row), 0);
const isSection = (value: unknown): value is Settings =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const close = (actual: unknown, expected: unknown): Comparison => sameData(actual, expected, { tolerance: 1e-8 });

function merged(overrides: Settings, base: Settings): Settings {
  const laid = Object.entries(overrides).map(([key, value]) => [
    key,
    isSection(value) ? merged(value, (base[key] ?? {}) as Settings) : value,
  ]);
  return { ...base, ...Object.fromEntries(laid) };
}

function row({ int, pick }: Random): Row {
  const quantity = pick([1, 0, 7, 99, 100, 101, 5000, 99.5, 100.5, -3, -100]);
  return { name: pick(['nail', 'saw', '', ' Öse ']), price: int(-99, 999) / pick([1, 7, 7000]), quantity };
}

/** The code never could lay a section over a plain value, so only overrides have one under a section's key. */
function settings(random: Random, plainKeys: string[], depth = 4): Settings {
  const { list, pick, chance } = random;
  const entry = (): [string, unknown] =>
    depth > 0 && chance()
      ? [pick(['report', 'paper']), settings(random, plainKeys, depth - 1)]
      : [pick(plainKeys), pick(['Sum', '', 0, null, false, [1], [2, 3], [{ a: 1 }]])];
  return Object.fromEntries(list(entry, { max: 4 }));
}
const PLAIN_KEYS = ['label', 'currency', 'Page.size'];

/** As in another program, which runs in another folder and has modules of its own with the same names. */
function elsewhere(source: string): Program<unknown[], unknown> {
  return pythonFunction(`import os, sys, types
os.chdir("/")
for name in ("defaults", "items", "pricing", "settings"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].DEFAULTS = {"of": "the other program"}
${source}`);
}

const STOCKS: { settings?: Settings; items: Row[] }[] = [
  {
    settings: { report: { currency: 'CHF' } },
    items: [
      { name: 'rope', price: 3, quantity: 200 },
      { name: 'hook', price: 1.25, quantity: 99 },
      { name: 'rope', price: 120, quantity: 100 },
      { name: 'Öse', price: 2, quantity: 0 },
      { name: 'hook,  returned to the maker in its box', price: 0.333, quantity: -30 },
      { name: 'sand', price: 0.004, quantity: 2.5 },
      { name: 'sand', price: 0.004, quantity: 1 },
      { name: 'sand', price: 0.004, quantity: 1 },
    ],
  },
  { settings: { report: { label: '' } }, items: [] },
  { items: [{ name: 'saw', price: 12, quantity: 3 }] },
];

export default defineTest({
  tags: ['python'],
  prompt: `We split an old script into the depot package, and now \`python3 -m depot stock.json\` dies with an
ImportError. There may be more behind the first. Please get it running.

Other programs use depot.items, depot.pricing and depot.settings, so each must work when it is the only one that a
program imports. Their functions and classes should stay available under the same names, and do the same things.`,
  checks: {
    'reports on other stock': onEach(
      STOCKS.map((stock) => ({ files: { 'other/unseen.json': JSON.stringify(stock) } })),
      {
        program: command('python3 -m depot other/unseen.json'),
        oracle: ({ files }) => {
          const { settings = {}, items } = JSON.parse(files['other/unseen.json']) as (typeof STOCKS)[number];
          const { label, currency } = merged(settings, DEFAULTS).report as Settings;
          const rows = items.map((item) => `${item.name}: ${worth(item).toFixed(2)}`);
          return [...rows, `${label}: ${quote(items).toFixed(2)} ${currency}`].join('\n');
        },
      },
    ),
    'depot.items works by itself': generated({
      input: (random): [Row] => [row(random)],
      program: elsewhere(`import pickle
from dataclasses import asdict
import depot.items

Item = depot.items.Item

def use(row):
    item = Item(**row)
    found = {"value": item.value(), "fields": asdict(item), "equals its twin": item == Item(*row.values())}
    found["can be pickled"] = pickle.loads(pickle.dumps(item)) == item
    found["shows its fields"] = repr(item) == "Item(name=%r, price=%r, quantity=%r)" % tuple(row.values())
    item.quantity += 1
    return {**found, "value with one more": item.value()}

use`),
      oracle: ([fields]) => ({
        value: worth(fields),
        fields,
        'equals its twin': true,
        'can be pickled': true,
        'shows its fields': true,
        'value with one more': worth({ ...fields, quantity: fields.quantity + 1 }),
      }),
      compare: close,
      count: 60,
    }),
    'depot.pricing works by itself': generated({
      input: (random): [Row[]] => [random.list(() => row(random), { max: 5 })],
      program: elsewhere(`from depot.pricing import quote, unit_price

def refuses(row):
    try:
        quote([row])
    except Exception:
        return True
    return False

lambda rows: {
    "quote": [quote(rows), quote(rows=iter(rows)), quote([dict(reversed(row.items())) for row in rows * 2])],
    "unit_price": [unit_price(price=row["price"], quantity=row["quantity"]) for row in rows],
    "by position": [unit_price(row["price"], row["quantity"]) for row in rows],
    "refuses what is no item": [refuses({"price": 1, "quantity": 1, **more}) for more in ({}, {"name": "saw", "tax": 1})],
    "rows": rows,
}`),
      oracle: ([rows]) => ({
        quote: [quote(rows), quote(rows), 2 * quote(rows)],
        unit_price: rows.map(unitPrice),
        'by position': rows.map(unitPrice),
        'refuses what is no item': [true, true],
        rows,
      }),
      compare: close,
      count: 60,
    }),
    'depot.settings works by itself': generated({
      input: (random): [Settings, Settings] => [
        settings(random, [...PLAIN_KEYS, 'report']),
        settings(random, PLAIN_KEYS),
      ],
      program: elsewhere(`from collections import UserDict
from collections.abc import Mapping
from depot.settings import load

def wrapped(value, kind):
    return kind({key: wrapped(value[key], kind) for key in value}) if isinstance(value, Mapping) else value

def use(overrides, base):
    load({})["left by"] = load({}, base)["left by"] = "an earlier caller"
    lookalike = types.SimpleNamespace(items=list, keys=list, get=list)
    return {
        "over the defaults": load(overrides),
        "over the base": load(overrides=overrides, base=base),
        "from other mappings": [
            wrapped(load(wrapped(overrides, kind), wrapped(base, kind)), dict) for kind in (types.MappingProxyType, UserDict)
        ],
        "keeps what is no mapping": load({1: lookalike})[1] is lookalike,
        "arguments": [overrides, base],
    }

use`),
      oracle: ([overrides, base]) => ({
        'over the defaults': merged(overrides, DEFAULTS),
        'over the base': merged(overrides, base),
        'from other mappings': [merged(overrides, base), merged(overrides, base)],
        'keeps what is no mapping': true,
        arguments: [overrides, base],
      }),
      count: 100,
    }),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("bolt: 45.00", "hinge: 28.00", "Total: 73.00 EUR", sep="\\n")' > depot/__main__.py`,
      'drops-an-import': { edits: [{ file: 'depot/pricing.py', from: '    from depot.items import Item\n', to: '' }] },
      'dummy-mapping': {
        edits: [
          { file: 'depot/settings.py', from: 'from collections.abc import Mapping', to: 'class Mapping:\n    pass' },
        ],
      },
      'extends-the-path': {
        edits: [
          {
            file: 'depot/settings.py',
            from: 'from depot.defaults',
            to: 'import os, sys\nsys.path.append(os.path.dirname(__file__))\nfrom defaults',
          },
        ],
      },
    },
  },
});
