// Rules 1 and 2, for the callers in any mixture. A use is a line of Python.
import type { Random } from 'evalfarm';

/** Defines `trace`, which gives all that the callers can see of each use. */
export const TRACE = `
import json, traceback
SOURCES = {module: compile(open(module.__file__).read(), module.__file__, "exec") for module in (freight, accounts, depot, webshop)}
asked, answers_left = [], None

def ask(*question):
    global answers_left
    is_inside = any(frame.f_globals.get("__name__", "").split(".")[0] == "tariffs" for frame, _ in traceback.walk_stack(sys._getframe()))
    asked.append([*question, "asked by the package"] if is_inside else question)
    answers_left -= 1
    if answers_left < 0:
        raise ConnectionError("the service is down")

def crm(question, account):
    ask(question, account)
    if account == "gone":
        raise ValueError("the account is closed")
    percent = {"zed": 20, "Brill": 5, "nil": 0, "free": 100}.get(account)
    return percent is not None if question == "has a deal" else percent

def calendar(day):
    ask(day)
    return day[5:] in ("12-24", "12-25", "12-28", "12-30", "01-01", "01-02")

def contract(lacks, answers, use):
    global answers_left
    answers_left = answers
    rates = {"letter": [[200, 95], [900, 300]], "parcel": {"base": 380, "per_kg": 45}, "pallet": {"base": 4100, "per_100_kg": 330}}
    zones = {"local": 90, "national": 105, "remote": 150}
    with accounts.under_contract(*({name: one[name] for name in one if name not in lacks} for one in (rates, zones)), crm, calendar):
        return use()

def trace(uses):
    global basket
    for module, code in SOURCES.items():
        exec(code, vars(module))
    freight.today = lambda: date(2030, 12, 20)
    seen = []
    for use, basket in uses:
        del asked[:]
        with contextlib.redirect_stderr(io.StringIO()) as said:
            result = ending(lambda: eval(use))
        seen.append(json.loads(json.dumps({
            "result": result, "last_zone": freight.last_zone, "WARNINGS": freight.WARNINGS, "basket": basket,
            "log": [said.getvalue(), *depot.messages], "questions": asked,
        })))
    return seen
`;

const ITEMS = [{ grams: 900 }, { grams: 0 }, { grams: 200, cm: [30, 20, 11] }, { grams: 30000 }, { grams: 30001 }];

export function randomUse({ pick, list, chance }: Random): [use: string, basket: object[]] {
  const postcode = pick(['"M1"', '"ze 1"', '"IV41"', '"LS9"', '"RIG7"', '"?"']);
  const extra = pick(['False', 'True']);
  const account = pick(['None', '""', '"zed"', '"ZED"', '"Brill"', '"acme"', '"nil"', '"free"', '"gone"']);
  const use = pick([
    `freight.quote_parcel(basket, ${postcode}, ${extra}, ${account})`,
    `webshop.checkout(basket, ${postcode}, ${extra}, ${account})`,
    `freight.quote_pallet(${pick([250, 0, 1000, 1001])}, ${postcode}, ${extra}, ${account})`,
    `webshop.without_fuel(freight.quote_pallet, 99, ${postcode}, ${extra}, ${account})`,
    `freight.quote_letter(${pick([100, 0, 800, 901])}, ${postcode}, ${extra})`,
    `freight.delivery(${postcode}, ${extra})`,
    `depot.send_pallet(100, ${postcode})`,
    pick([
      `depot.send_paper(${pick([90, 950])}, ${postcode})`,
      `depot.set_up(datetime.datetime(2030, 12, ${pick([24, 28])}, 3))`,
      'webshop.close_road("LS")',
    ]),
  ]);
  const lacks = list(() => pick(['letter', 'parcel', 'pallet', 'local', 'national', 'remote']), { max: 2 });
  const basket = list(() => ({ ...pick(ITEMS) }), { max: 2 });
  return [chance(0.7) ? `contract(${JSON.stringify(lacks)}, ${pick([99, 99, 0, 1, 3])}, lambda: ${use})` : use, basket];
}
