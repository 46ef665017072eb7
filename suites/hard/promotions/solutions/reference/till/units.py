"""Section 5. Each kind gives the units that it claims and the discounts, both by SKU. No loop is over units."""
from collections import Counter
from math import inf

from .money import allocate, share


def first_units(lines, free, count):
    taken = Counter()
    for line in sorted(lines, key=lambda line: -line["unit_price"]):
        taken[line["sku"]] = min(free[line["sku"]], count)
        count -= taken[line["sku"]]
    return +taken


def each_unit(promotion, targeted, free, prices):
    claims = first_units(targeted(promotion), free, promotion.get("max_units", inf))
    if promotion["kind"] == "percent":
        return claims, {sku: share(prices[sku] * count, promotion["rate"]) for sku, count in claims.items()}
    return claims, {sku: min(promotion["off"], prices[sku]) * count for sku, count in claims.items()}


def multibuy(promotion, targeted, free, prices):
    lines, buy, get = targeted(promotion), promotion["buy"], promotion["get"]
    sets = min(sum(free[line["sku"]] for line in lines) // (buy + get), promotion.get("max_times", inf))
    claims, discounts, position = first_units(lines, free, sets * (buy + get)), {}, 0

    def cheap_among_first(count):
        return count // (buy + get) * get + max(0, count % (buy + get) - buy)

    for sku, count in claims.items():
        cheap = cheap_among_first(position + count) - cheap_among_first(position)
        discounts[sku] = share(cheap * prices[sku], promotion.get("rate", 10_000))
        position += count
    return claims, discounts


def bundle(promotion, targeted, free, prices):
    claims, discounts, times_left = Counter(), Counter(), promotion.get("max_times", inf)
    while times_left > 0:
        left, taken = free - claims, Counter()
        for part in promotion["parts"]:
            taken += first_units(targeted(part), left - taken, part["quantity"])
        costs = [price * taken[sku] for sku, price in prices.items()]
        if taken.total() < sum(part["quantity"] for part in promotion["parts"]) or sum(costs) <= promotion["price"]:
            break
        # The same bundle comes up again until one of its lines runs short.
        times = min(times_left, *(left[sku] // count for sku, count in taken.items()))
        for sku, saving in zip(prices, allocate(sum(costs) - promotion["price"], costs)):
            claims[sku] += taken[sku] * times
            discounts[sku] += saving * times
        times_left -= times
    return claims, discounts


KINDS = {"percent": each_unit, "amount": each_unit, "multibuy": multibuy, "bundle": bundle}
