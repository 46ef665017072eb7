"""Section 7, for orders with too many choices to try.

Departments affect each other only through the rounding of tax, and through the shipping. The shipping depends on a
summary: the spend, and flags for the shipping promotions that run and for the tax rates at which goods are paid for.
So this finds, for each summary, the least that the remaining departments can add to a total with unrounded tax. Then
it follows, with exact nets, only the choices that come within the rounding of the best.
"""
from collections import namedtuple
from itertools import product
from math import inf
from operator import add

from .eligibility import is_targeted
from .money import share
from .promotions import run_promotions
from .tax import rate_of

ALL = 10_000
Option = namedtuple("Option", "cost spend flags nets tie_break promotions")


def rivalries(promotions):
    """Lists of alternatives. A choice has one of each."""
    rivals = {}
    for promotion in promotions:
        if "exclusive" in promotion:
            rivals.setdefault(promotion["exclusive"], [[]]).append([promotion])
    return [[[p for p in promotions if "exclusive" not in p]], *rivals.values()]


def combinations(promotions):
    return (sum(picked, []) for picked in product(*rivalries(promotions)))


def departments(shop, promotions, lines):
    """Gives (promotions, lines) for sets that share no line and no exclusive name."""
    found = [({("line", line["sku"])}, []) for line in lines]
    for promotion in promotions:
        owners = [] if promotion["kind"] == "shipping" else promotion.get("parts", [promotion])
        ties = {("line", line["sku"]) for owner in owners for line in lines if is_targeted(shop, owner, line)}
        if "exclusive" in promotion:
            ties.add(("name", promotion["exclusive"]))
        linked = [one for one in found if one[0] & ties]
        found = [one for one in found if not one[0] & ties]
        found.append((ties.union(*(one[0] for one in linked)), sum((one[1] for one in linked), [promotion])))
    return [(own, [line for line in lines if ("line", line["sku"]) in ties]) for ties, own in found]


def best_choice(shop, order, promotions, lines, fee):
    """The best way to combine promotions that are not `alone`."""
    on_shipping = [p for p in promotions if p["kind"] == "shipping"]
    rates = sorted({rate_of(shop, order, line) for line in lines})
    goods = [line for line in lines if is_targeted(shop, {}, line)]
    ids = sorted((p["id"] for p in promotions), reverse=True)

    def tie_break(applied):
        """A number that adds up over departments, and is lower for fewer ids, and then for earlier ones."""
        return sum((1 << len(ids)) - (1 << ids.index(one)) for one in applied)

    def option(choice, own):
        own = [{**line, "discounts": {}} for line in own]
        applied = run_promotions(shop, order, [p for p in choice if p not in on_shipping], own, None)
        nets = tuple(sum(line["net"] for line in own if rate_of(shop, order, line) == rate) for rate in rates)
        flags = sum(1 << bit for bit, is_set in enumerate([*nets, *(p in choice for p in on_shipping)]) if is_set)
        spend = sum(line["net"] for line in own if is_targeted(shop, {}, line))
        return Option(sum(net * (ALL + rate) for net, rate in zip(nets, rates)), spend, flags, nets, tie_break(applied), choice)

    def shipping_for(spend, flags):
        """Its price with tax, and the promotions that were applied to it."""
        shipping = {"discounts": {}, "net": fee}
        running = [p for bit, p in enumerate(on_shipping, len(rates)) if flags >> bit & 1]
        applied = run_promotions(shop, order, running, [{**line, "net": spend} for line in goods[:1]], shipping)
        rate = max((rate for bit, rate in enumerate(rates) if flags >> bit & 1), default=0)
        return shipping["net"] + share(shipping["net"], rate), applied

    steps = [[option(choice, own) for choice in combinations(some)] for some, own in departments(shop, promotions, lines)]
    rounding = ALL * len(rates)

    # No start is worth following that costs more than the cheapest by more than all the shipping.
    starts = [{(0, 0): 0}]
    for options in steps:
        costs = {}
        most = min(starts[-1].values()) + min(one.cost for one in options) + (ALL + max(rates, default=0)) * (fee + 1) + rounding
        for cost, more_spend, more_flags, *_ in options:
            for (spend, flags), so_far in starts[-1].items():
                key = spend + more_spend, flags | more_flags
                if so_far + cost <= costs.get(key, most):
                    costs[key] = so_far + cost
        starts.append(costs)

    rests = [{key: ALL * shipping_for(*key)[0] for key in starts.pop()}]
    for options in reversed(steps):
        later = rests[0].get
        rests.insert(0, {
            (spend, flags): min([one.cost + later((spend + one.spend, flags | one.flags), inf) for one in options])
            for spend, flags in starts.pop()
        })

    most = rests[0][0, 0] + rounding
    paths = {(0, 0, (0,) * len(rates)): (0, 0, [])}
    for options, rest in zip(steps, rests[1:]):
        longer = {}
        for ((spend, flags, nets), (tie, cost, choice)), one in product(paths.items(), options):
            key = spend + one.spend, flags | one.flags
            if cost + one.cost + rest.get(key, inf) <= most:
                state = *key, tuple(map(add, nets, one.nets))
                if state not in longer or tie + one.tie_break < longer[state][0]:
                    longer[state] = tie + one.tie_break, cost + one.cost, choice + one.promotions
        paths = longer

    def rank(state):
        spend, flags, nets = state
        price, applied = shipping_for(spend, flags)
        return price + sum(net + share(net, rate) for net, rate in zip(nets, rates)), paths[state][0] + tie_break(applied)

    return paths[min(paths, key=rank)][2]
