import {
  type Comparison,
  command,
  defineTest,
  generated,
  type Program,
  pythonFunction,
  type Random,
  sameData,
  sameLines,
  sameOutput,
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
const close = (actual: unknown, expected: unknown): Comparison => sameData(actual, expected, { tolerance: 1e-6 });

function merged(overrides: Settings, base: Settings): Settings {
  const laid = Object.entries(overrides).map(([key, value]) => [
    key,
    isSection(value) ? merged(value, (base[key] ?? {}) as Settings) : value,
  ]);
  return { ...base, ...Object.fromEntries(laid) };
}

function row({ int, pick }: Random): Row {
  return { name: pick(['nail', 'saw']), price: int(0, 99_999) / 1000, quantity: pick([1, 0, 7, 99, 100, 101, 5000]) };
}

/** A key holds a section everywhere or nowhere, since the code never could lay one over a plain value. */
function settings(random: Random, depth = 3): Settings {
  const { list, pick, chance } = random;
  const entry = (): [string, unknown] =>
    depth > 0 && chance()
      ? [pick(['report', 'paper']), settings(random, depth - 1)]
      : [pick(['label', 'currency', 'size']), pick(['Sum', '', 0, null, false, [1], [2, 3]])];
  return Object.fromEntries(list(entry, { max: 4 }));
}

/** As in another program, which does not run in the package's folder. */
function elsewhere(source: string): Program<unknown[], unknown> {
  return pythonFunction(`import os\nos.chdir("/")\n${source}`);
}

const STOCKS: { settings?: Settings; items: Row[] }[] = [
  {
    settings: { report: { currency: 'CHF' } },
    items: [
      { name: 'rope', price: 3, quantity: 200 },
      { name: 'hook', price: 1.25, quantity: 99 },
      { name: 'rope', price: 120, quantity: 100 },
      { name: 'Öse', price: 2, quantity: 0 },
    ],
  },
  { settings: { report: { label: 'Sum' } }, items: [] },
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
      STOCKS.map((stock) => ({ files: { 'unseen.json': JSON.stringify(stock) } })),
      {
        program: command('python3 -m depot unseen.json'),
        oracle: ({ files }) => {
          const { settings = {}, items } = JSON.parse(files['unseen.json']) as (typeof STOCKS)[number];
          const { label, currency } = merged(settings, DEFAULTS).report as Settings;
          const rows = items.map((item) => `${item.name}: ${worth(item).toFixed(2)}`);
          return [...rows, `${label}: ${quote(items).toFixed(2)} ${currency}`].join('\n');
        },
        compare: (actual, expected) => sameOutput(actual, expected, sameLines),
      },
    ),
    'depot.items works by itself': generated({
      input: (random): [Row] => [row(random)],
      program: elsewhere(`from dataclasses import asdict
from depot.items import Item

def use(row):
    item = Item(**row)
    found = {"value": item.value(), "fields": asdict(item), "equals its twin": item == Item(*row.values())}
    item.quantity += 1
    return {**found, "value with one more": item.value()}

use`),
      oracle: ([fields]) => ({
        value: worth(fields),
        fields,
        'equals its twin': true,
        'value with one more': worth({ ...fields, quantity: fields.quantity + 1 }),
      }),
      compare: close,
      count: 60,
    }),
    'depot.pricing works by itself': generated({
      input: (random): [Row[]] => [random.list(() => row(random), { max: 5 })],
      program: elsewhere(`from depot.pricing import quote, unit_price
lambda rows: {
    "unit_price": [unit_price(price=row["price"], quantity=row["quantity"]) for row in rows],
    "quote": [quote(rows), quote(iter(rows))],
}`),
      oracle: ([rows]) => ({ unit_price: rows.map(unitPrice), quote: [quote(rows), quote(rows)] }),
      compare: close,
      count: 60,
    }),
    'depot.settings works by itself': generated({
      input: (random): [Settings, Settings] => [settings(random), settings(random)],
      program: elsewhere(`from types import MappingProxyType
from depot.settings import load

def frozen(value):
    return MappingProxyType({key: frozen(value[key]) for key in value}) if isinstance(value, dict) else value

lambda overrides, base: {
    "over the defaults": load(overrides),
    "over the base": load(overrides, base=base),
    "from mappings that are not dicts": load(frozen(overrides), base),
    "arguments": [overrides, base],
}`),
      oracle: ([overrides, base]) => ({
        'over the defaults': merged(overrides, DEFAULTS),
        'over the base': merged(overrides, base),
        'from mappings that are not dicts': merged(overrides, base),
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
    },
  },
});
