import { pythonValue } from '../../support.ts';
import { quoteOf, SHIPMENTS } from './prices.ts';

/** Python that sets `result`, and the value that it must have. */
export type Cases = Record<string, [source: string, expected: unknown]>;

/** What every case can use. */
export const PRELUDE = `
import contextlib, copy, datetime, io, os, sys, warnings
from datetime import date
import freight, tariffs
from callers import accounts, depot, webshop

SHIPMENTS = ${pythonValue(SHIPMENTS)}
BOX = [{"grams": 1000}]

def settings():
    return copy.deepcopy([freight.RATES, freight.ZONE_PERCENT, 10, freight.DISCOUNTS])

def tariff():
    return tariffs.Tariff(*settings())

def as_tuple(value):
    return value if isinstance(value, tuple) else "not a tuple"

def ending(call):
    try:
        return call()
    except BaseException as error:
        return f"{type(error).__name__}: {error}"

def refused(call):
    try:
        call()
    except tariffs.TariffError as error:
        return error.field if isinstance(error, ValueError) else "not a ValueError"
    return "not refused"

def warned(call):
    """The call's value, and the file that each DeprecationWarning blames."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        value = call()
    return [value, sorted({one.filename for one in caught if issubclass(one.category, DeprecationWarning)})]

def reaches(call, name):
    """Whether the call runs a function of that name in the package."""
    seen = set()
    sys.setprofile(lambda frame, *_: seen.add((frame.f_globals.get("__name__", "").split(".")[0], frame.f_code.co_name)))
    try:
        call()
    finally:
        sys.setprofile(None)
    return ("tariffs", name) in seen
`;

const QUOTES = SHIPMENTS.map(quoteOf);
const TOTALS = QUOTES.map(({ total, warnings }) => [total, warnings]);
const BY_CALLER = ['<case>'];

/** Rule 1. The starting code gives these values. */
export const OLD_CALLERS: Cases = {
  'freight charges as before': [
    `result = []
for one in SHIPMENTS:
    del freight.WARNINGS[:]
    postcode = {"local": "ls1 4ab", "national": "M1", "remote": "IV 41"}[one["zone"]]
    total = getattr(freight, "quote_" + one["service"])(postcode=postcode, **one["details"])
    result.append([total, list(freight.WARNINGS)])`,
    TOTALS,
  ],
  'freight fails as before': [
    `freight.zone_of("LS1")
with contextlib.redirect_stderr(io.StringIO()) as said:
    result = [[ending(call), freight.last_zone] for call in (
        lambda: freight.quote_letter(751, "??"),
        lambda: freight.quote_letter(751, "M1"),
        lambda: freight.quote_letter(0, "??"),
        lambda: freight.quote_letter(5, "??"),
        lambda: freight.quote_pallet(1001, "??"),
        lambda: freight.quote_pallet(1001, "M1"),
        lambda: freight.quote_parcel([{"grams": 30001}], "??"),
        lambda: freight.quote_parcel([{"grams": 30001}], "M1"),
        lambda: freight.quote_pallet(1, "hs2 0aa"),
        lambda: freight.delivery("1AB"),
    )]
result.append(said.getvalue().splitlines())`,
    [
      [null, 'local'],
      [null, 'local'],
      ['ValueError: grams must be positive', 'local'],
      ["KeyError: '??'", 'local'],
      ['SystemExit: a pallet takes 1000 kg at most', 'local'],
      ['SystemExit: a pallet takes 1000 kg at most', 'local'],
      ["KeyError: '??'", 'local'],
      ['ValueError: an item is over 30 kg', 'national'],
      [8976, 'remote'],
      ["KeyError: '1AB'", 'remote'],
      [...Array(2).fill('freight: 751 g is too heavy for a letter'), 'freight: book the ferry for hs2 0aa'],
    ],
  ],
  'the webshop works as before': [
    `basket = [{"grams": 100, "cm": [20, 20, 20]}, {"digital": True}, {"grams": 300}]
heavy = [{"grams": 5}, {"grams": 40000}, {"grams": 6}]
result = [webshop.checkout(basket, "LS9", True, None), webshop.without_fuel(freight.quote_letter, 50, "M1")]
webshop.close_road("LS9")
result += [webshop.checkout(basket, "LS9", True, "zed"), webshop.checkout(heavy, "M1", False, None)]
result += [[item.get("charged") for item in heavy], freight.quote_letter(50, "M1")]`,
    [
      { price: 913, zone: 'local', labels: [1600, null, 300], notes: [] },
      85,
      { price: 991, zone: 'remote', labels: [1600, null, 300], notes: ['no express to remote', 'unknown account zed'] },
      { error: 'ValueError: an item is over 30 kg' },
      [5, null, null],
      93,
    ],
  ],
  'the depot works as before': [
    `freight.quote_pallet(1, "M1")
depot.set_up(datetime.datetime(2030, 12, 24, 3))
result = [depot.send_paper(900, "RIG7"), depot.send_paper(90, "RIG7"), depot.send_pallet(100, "RIG7")]
result += [depot.send_pallet(100, "ZE1"), depot.send_pallet(2000, "RIG7"), depot.messages, freight.WARNINGS]`,
    [
      1306,
      93,
      [13613, '2030-12-30'],
      [9785, '2031-01-02'],
      'a pallet takes 1000 kg at most',
      ['900 g is too heavy for a letter', 'book the ferry for ZE1'],
      ['ferry booking needed'],
    ],
  ],
};

/** Rules 2, 4 and 5, as far as they are the same for every step. `calls` uses what the step added. */
export function packageRules(names: string[], calls: string): Cases {
  return {
    'the package stands alone, and is listed': [
      `for name in [name for name in sys.modules if name.split(".")[0] == "tariffs"]:
    del sys.modules[name]
sys.modules["freight"] = None
with contextlib.redirect_stdout(io.StringIO()) as said, contextlib.redirect_stderr(said):
    import tariffs
    box = [{"grams": 5, "cm": [10, 10, 10]}]
    ${calls}
import re
listed = re.findall(r"\\w+", open("API.md").read())
result = {
    "printed": said.getvalue(),
    "argument": box,
    "not in __all__": [name for name in ${JSON.stringify(names)} if name not in tariffs.__all__],
    "not in API.md": [name for name in ${JSON.stringify(names)} if name not in listed],
}`,
      { printed: '', argument: [{ grams: 5, cm: [10, 10, 10] }], 'not in __all__': [], 'not in API.md': [] },
    ],
  };
}

export const RULES: Cases = {
  zone_for: [
    `result = [tariffs.zone_for(code, ["LS2", "ZE"]) for code in ("ls1", "L S 2 9", "L1", "ze3", "HS1")]
result += [refused(lambda: tariffs.zone_for(code, [])) for code in ("", "ABC1", "1A")]`,
    ['local', 'remote', 'national', 'remote', 'national', 'postcode', 'postcode', 'postcode'],
  ],
  chargeable_grams: [
    `items = [{"grams": 30000}, {"grams": 1, "cm": [7, 7, 7]}, {"grams": 9, "cm": None}, {"grams": 1, "cm": [60, 60, 50]}]
result = [*map(tariffs.chargeable_grams, items), refused(lambda: tariffs.chargeable_grams({"grams": 30001}))]`,
    [30000, 68, 9, 36000, 'item'],
  ],
  delivery_day: [
    `result = [
    tariffs.delivery_day(date(2030, 5, 3), zone, ["2030-05-06"], express=express).isoformat()
    for zone in ("local", "national", "remote") for express in (False, True)
]`,
    ['07', '07', '08', '07', '13', '13'].map((day) => `2030-05-${day}`),
  ],
};

const REFUSALS = `
    lambda: tariffs.price_letter(tariff(), "local", 0),
    lambda: tariffs.price_letter(tariff(), "local", 751),
    lambda: tariffs.price_parcel(tariff(), "local", [{"grams": 30001}]),
    lambda: tariffs.price_pallet(tariff(), "local", 1001),`;

const BY_SERVICE = `quotes = [getattr(tariffs, "price_" + one["service"])(tariff(), one["zone"], **one["details"]) for one in SHIPMENTS]
result = [[quote.total, as_tuple(quote.warnings)] for quote in quotes]`;

/** Whatever is tried on a tariff, or on what it was made from, it charges the same. */
function unchangeable(percent: string): Cases[string] {
  return [
    `given = settings()
fixed = tariffs.Tariff(*given)
given[0]["letter"][0][1] = given[0]["parcel"]["base"] = given[1]["local"] = given[3]["acme"] = 1
for attempt in ('fixed.${percent} = 0', 'fixed.rates = {}', 'fixed.rates["letter"][0][1] = 2',
                'fixed.rates["parcel"]["base"] = 2', 'fixed.zone_percent["local"] = 2', 'fixed.discounts["acme"] = 2'):
    with contextlib.suppress(Exception):
        exec(attempt)
result = [tariffs.price_letter(fixed, "local", 5).total, tariffs.price_parcel(fixed, "local", BOX, account="acme").total]
result += [fixed.${percent}, fixed.rates["parcel"]["base"], fixed.zone_percent["local"], fixed.discounts["acme"]]`,
    [93, 471, 10, 420, 100, 10],
  ];
}

export const PRICES: Cases = {
  'the three prices': [BY_SERVICE, TOTALS],
  'refused input names its parameter': [
    `result = [refused(call) for call in (${REFUSALS}\n)]`,
    ['grams', 'grams', 'items', 'kg'],
  ],
  'a tariff cannot change': unchangeable('fuel_percent'),
  'two tariffs side by side': [
    `rates = {"letter": [[900, 1000]], "parcel": {"base": 100, "per_kg": 100}, "pallet": {"base": 1000, "per_100_kg": 1}}
other = tariffs.Tariff(rates=rates, zone_percent={"moon": 300}, fuel_percent=2.5, discounts={"zed": 50})
result = [
    tariffs.price_letter(other, "moon", 800).total,
    tariffs.price_letter(tariff(), "local", 5).total,
    tariffs.price_parcel(other, "moon", iter(BOX), account="Zed").total,
    tariffs.price_pallet(other, "moon", 250, account="zed").total,
]`,
    [1025, 93, 308, 1541],
  ],
};

const OLD_PRICES: Cases[string] = [
  `result = [
    warned(lambda: tariffs.price_letter(tariff(), "local", 5, True).total),
    warned(lambda: tariffs.price_parcel(tariff(), "local", BOX, False, "acme").total),
    warned(lambda: tariffs.price_pallet(tariff(), "local", 5, True, "acme").total),
]
result += [refused(call) for call in (${REFUSALS}\n)]`,
  [[243, BY_CALLER], [471, BY_CALLER], [6402, BY_CALLER], 'grams', 'grams', 'items', 'kg'],
];

function nothingElseWarns(calls: string): Cases[string] {
  return [
    `result = warned(lambda: [freight.quote_letter(5, "M1"), freight.quote_parcel(BOX, "M1"), freight.quote_pallet(5, "M1"), freight.delivery("M1"), ${calls}] and 0)[1]`,
    [],
  ];
}

const ITEMISED: Cases[string] = [
  `quotes = [tariffs.price(tariff(), one["service"], one["zone"], **one["details"]) for one in SHIPMENTS]
result = [{"lines": as_tuple(quote.lines), "total": quote.total, "warnings": quote.warnings} for quote in quotes]`,
  QUOTES,
];

export const ONE_PRICE: Cases = {
  'itemised quotes': ITEMISED,
  'refused input names its parameter': [
    `result = [refused(lambda: tariffs.price(tariff(), service, "local", **details)) for service, details in (
    ("drone", {"grams": 1}), ("letter", {}), ("parcel", {"express": True}), ("pallet", {}),
    ("letter", {"grams": 1, "express": False}), ("pallet", {"kg": 1, "colour": "red"}),
    ("letter", {"grams": 751}), ("parcel", {"items": [{"grams": 30001}]}), ("pallet", {"kg": 1001}),
)]`,
    ['service', 'grams', 'items', 'kg', 'express', 'colour', 'grams', 'items', 'kg'],
  ],
  'the three old functions work, and warn their caller': OLD_PRICES,
  'nothing else warns': nothingElseWarns('tariffs.price(tariff(), "parcel", "local", items=BOX)'),
};

export const ONE_TARIFF: Cases = {
  'arrival, with holidays that cannot change': [
    `days = ["2030-05-06"]
fixed = tariffs.Tariff(*settings(), holidays=days)
days.append("2030-05-07")
with contextlib.suppress(Exception):
    fixed.holidays.append("2030-05-07")
friday = date(2030, 5, 3)
result = [fixed.arrival(friday, "national"), fixed.arrival(friday, "national", express=True), tariff().arrival(friday, "local")]
result = [day.isoformat() for day in result] + [list(fixed.holidays)]`,
    ['2030-05-08', '2030-05-07', '2030-05-06', ['2030-05-06']],
  ],
  replace: [
    `first = tariffs.Tariff(*settings(), ["2030-05-06"])
deals = {"zed": 50}
second = first.replace(surcharge_percent=0, discounts=deals)
deals["zed"] = 1
result = [tariffs.price(one, "parcel", "local", items=BOX, account="zed").total for one in (first, second, second.replace())]
result.append(second.arrival(date(2030, 5, 3), "local").isoformat())`,
    [523, 238, 238, '2030-05-07'],
  ],
  'the old name and delivery_day work, and warn their caller': [
    `rates, zones, _, deals = settings()
result = [
    warned(lambda: tariff().fuel_percent),
    warned(lambda: tariffs.Tariff(rates, zones, fuel_percent=0, discounts=deals).surcharge_percent),
    warned(lambda: tariff().replace(fuel_percent=0).surcharge_percent),
    warned(lambda: tariffs.delivery_day(date(2030, 5, 3), "national", ["2030-05-06"], True).isoformat()),
]`,
    [10, 0, 0, '2030-05-07'].map((value) => [value, BY_CALLER]),
  ],
  'nothing else warns': nothingElseWarns(
    'tariffs.price(tariff().replace(discounts={}), "letter", "local", grams=1), tariff().arrival(date.today(), "local")',
  ),
  'a tariff still cannot change': unchangeable('surcharge_percent'),
  'quotes are still itemised': ITEMISED,
  'the three old functions still work': OLD_PRICES,
};
