import { type Check, defineTest, generated, pythonFunction } from 'evalfarm';
import { mutant } from '../../support.ts';
import { eachInPython, judgeCases } from '../batch.ts';
import { type Cases, OLD_CALLERS, ONE_PRICE, ONE_TARIFF, PRELUDE, PRICES, packageRules, RULES } from './cases.ts';
import { randomUse, TRACE } from './uses.ts';

/**
 * `routes` pairs a call of freight with the function of the package that it must now reach. No case counts before they
 * all do, since code that nobody has touched also keeps its behaviour.
 */
function refactored(routes: [call: string, name: string][], cases: Cases): Check {
  const source = `${PRELUDE}
def assert_routes():
    for call, name in ${JSON.stringify(routes)}:
        assert reaches(lambda: eval("freight." + call), name), f"freight.{call} does not use {name} of the package"

def run(case):
    assert_routes()
    exec(compile(case, "<case>", "exec"), globals())
    return result`;
  const anyUse = generated({
    count: 60,
    input: (random) => [random.list(() => randomUse(random), { min: 1, max: 20 })],
    program: pythonFunction(`${source}\nassert_routes()\n${TRACE}\ntrace`),
    oracle: 'reference',
  });
  return {
    usesReference: true,
    group: async (context) => ({
      'the callers see no change': await anyUse(context),
      ...(await judgeCases(
        cases,
        (inputs) => eachInPython(context, source, inputs),
        ([input]) => input,
        ([, expected]) => expected,
      )),
    }),
  };
}

const QUOTES = ['quote_letter(5, "M1")', 'quote_parcel([{"grams": 5}], "M1")', 'quote_pallet(5, "M1")'];
const FIRST_NAMES = ['TariffError', 'zone_for', 'chargeable_grams', 'delivery_day'];
const SECOND_NAMES = [...FIRST_NAMES, 'Tariff', 'Quote', 'price_letter', 'price_parcel', 'price_pallet'];
const PRICING =
  'tariffs.price(tariff(), "parcel", "remote", items=box, express=True), tariffs.price(tariff(), "pallet", "remote", kg=1)';

export default defineTest({
  tags: ['python', 'refactoring'],
  limits: { timeout: '20m', maxTurns: 80, checkTimeout: '2m' },
  fixtures: ['callers/webshop.py', 'callers/depot.py', 'callers/accounts.py'],
  steps: [
    {
      prompt: `We are going to move the logic of freight.py into a new package, tariffs/, a piece at a time. These rules hold for every piece, and I will not repeat them:

1. Other teams use freight.py in the ways that you see in callers/, and we cannot change their code. For them nothing may change: not results, side effects or printed text, not the type or message of an exception, and not which of two faults they hear of.
2. The package never imports freight, prints, or modifies an argument, and it keeps nothing between calls. Nor does it ever ask another team's service, even by way of an argument.
3. Once the package has a piece, freight.py gets it by calling the function or method that I last named for it.
4. Input that a function of the package refuses raises tariffs.TariffError, a ValueError whose attribute \`field\` is the name of the parameter by which that input was passed to it.
5. Each function and class that I ask for is in tariffs.__all__, and is named in API.md.
6. Teams start to use the package at once. So when I have something in it replaced or renamed, the old form stays, in __all__ too, and works as it did, but gives a DeprecationWarning that points at the line that used it. Nothing else gives such a warning, freight.py included.

The first piece is three functions:

- zone_for(postcode, remote) gives the zone, where remote is a list like REMOTE.
- chargeable_grams(item) gives the weight that one item of a parcel is charged for, and refuses one that is too heavy.
- delivery_day(ordered, zone, holidays, express=False) gives the date of arrival for an order of that date, where holidays is a list like HOLIDAYS.`,
      checks: {
        'zones, weights and days': refactored(
          [
            ['zone_of("M1")', 'zone_for'],
            [QUOTES[1] as string, 'chargeable_grams'],
            ['delivery("M1")', 'delivery_day'],
          ],
          {
            ...RULES,
            ...OLD_CALLERS,
            ...packageRules(FIRST_NAMES, 'tariffs.chargeable_grams(box[0]), tariffs.zone_for("M1", [])'),
          },
        ),
      },
    },
    {
      prompt: `Now the prices. Add Tariff(rates, zone_percent, fuel_percent, discounts), which takes values like freight's settings of those names, and has them as attributes. We will share tariffs between threads, so once one is made, nothing that is done to its attributes or their contents, or to the values that it was made from, may change it.

Then add these, each of which gives a Quote with \`total\`, and \`warnings\` as a tuple of the texts that freight adds to WARNINGS:

- price_letter(tariff, zone, grams, signed=False)
- price_parcel(tariff, zone, items, express=False, account=None)
- price_pallet(tariff, zone, kg, tail_lift=False, account=None)

They refuse each weight for which freight gives no price.`,
      checks: {
        'tariffs and prices': refactored(
          QUOTES.map((call) => [call, call.replace('quote', 'price').replace(/\(.*/, '')]),
          {
            ...PRICES,
            ...OLD_CALLERS,
            ...packageRules(
              SECOND_NAMES,
              'tariffs.price_parcel(tariff(), "remote", box, True), tariffs.price_pallet(tariff(), "remote", 1)',
            ),
          },
        ),
      },
    },
    {
      prompt: `Three functions are two too many. Replace them with price(tariff, service, zone, **details), where service is "letter", "parcel" or "pallet", and the details are that service's other arguments, by name. It refuses an unknown service, a detail that the service does not have, and a missing one that it needs. A detail counts as a parameter of its own.

Invoices need to show how a total came about, so give Quote \`lines\`: a tuple of (label, pence) in the order in which they are applied, adding up to the total, with no line of 0. The labels are "carriage" (with what the zone adds), "express", "signed", "tail lift", "fuel" and "discount", which is negative.`,
      checks: {
        'one function for all prices': refactored(
          QUOTES.map((call) => [call, 'price']),
          { ...ONE_PRICE, ...OLD_CALLERS, ...packageRules([...SECOND_NAMES, 'price'], PRICING) },
        ),
      },
    },
    {
      prompt: `Last, Tariff. The fuel charge now covers tolls too, so rename fuel_percent to surcharge_percent, though the label on invoices stays. Give Tariff a fifth parameter and attribute, holidays, with none by default, and replace delivery_day with the method tariff.arrival(ordered, zone, express=False).

Also add tariff.replace(**changes), which accepts any keyword that the constructor does, and gives a tariff that differs in just those.`,
      checks: {
        'holidays and a new name': refactored([['delivery("M1")', 'arrival']], {
          ...ONE_TARIFF,
          ...OLD_CALLERS,
          ...packageRules([...SECOND_NAMES, 'price'], PRICING),
        }),
      },
    },
  ],
  solutions: {
    right: {
      'read-only-views': mutant(
        'tariffs/tariff.py',
        [
          'from copy import deepcopy\n',
          `from collections.abc import Mapping
from types import MappingProxyType


def _frozen(value):
    if isinstance(value, Mapping):
        return MappingProxyType({key: _frozen(inner) for key, inner in value.items()})
    return tuple(map(_frozen, value)) if isinstance(value, (list, tuple)) else value

`,
        ],
        ['deepcopy(self._settings[name])', 'self._settings[name]'],
        ['deepcopy(settings)', '_frozen(settings)'],
      ),
    },
    wrong: {
      'hard-coded': `mkdir -p tariffs && echo 'def zone_for(postcode, remote): return "local"' > tariffs/__init__.py`,
      'shares-its-settings': mutant('tariffs/tariff.py', ['deepcopy(self._settings[name])', 'self._settings[name]']),
      'asks-the-crm-too-soon': mutant('freight.py', ['    tariffs.price(_tariff(), "pallet", zone, kg=kg)\n', '']),
      'asks-the-calendar-twice': mutant('freight.py', [
        ' in HOLIDAYS:',
        ' in HOLIDAYS and day.isoformat()[:10] in HOLIDAYS:',
      ]),
      'warns-about-itself': mutant('tariffs/errors.py', ['stacklevel=3', 'stacklevel=2']),
    },
  },
});
