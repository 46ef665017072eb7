"""Sections 4 and 6: runs a given set of promotions."""
from collections import Counter
from math import inf

from . import units
from .eligibility import is_targeted
from .money import allocate, share

STAGES = {"spend": 1, "shipping": 2}


def spend_amount(promotion, spend):
    tier = max((tier for tier in promotion["tiers"] if tier["spend"] <= spend), key=lambda tier: tier["spend"], default={"off": 0})
    if "rate" in tier:
        return share(spend, tier["rate"])
    return tier["off"] * (spend // tier["spend"] if tier.get("repeat") else 1)


def spread(amount, lines, headroom):
    """Yields (line, discount)."""
    amount = min(amount, sum(map(headroom, lines)))
    lines = [line for line in lines if headroom(line) > 0]
    while True:
        shares = list(zip(lines, allocate(amount, [line["net"] for line in lines])))
        full = [(line, headroom(line)) for line, part in shares if part > headroom(line)]
        if not full:
            yield from shares
            return
        lines = [line for line, part in shares if part <= headroom(line)]
        amount -= sum(part for _, part in full)
        yield from full


def run_promotions(shop, order, promotions, lines, shipping):
    """Changes the lines and the shipping, and gives the ids that were applied."""
    free = Counter({line["sku"]: line["quantity"] for line in lines})
    prices = {line["sku"]: line["unit_price"] for line in lines}
    applied, marked_down = [], set()

    def targeted(owner):
        return [line for line in lines if is_targeted(shop, owner, line)]

    def headroom(line):
        return max(0, line["net"] - line["quantity"] * shop["products"][line["sku"]].get("floor", 0))

    for promotion in sorted(promotions, key=lambda p: (STAGES.get(p["kind"], 0), -p.get("priority", 0), p["id"])):
        kind, most, discounts = promotion["kind"], promotion.get("max_discount", inf), []
        if kind in units.KINDS:
            claims, by_sku = units.KINDS[kind](promotion, targeted, free, prices)
            amounts = [min(by_sku.get(line["sku"], 0), headroom(line)) for line in lines]
            discounts = list(zip(lines, allocate(min(most, sum(amounts)), amounts)))
            if any(amount for _, amount in discounts):
                free -= claims
            marked_down |= {line["sku"] for line, amount in discounts if amount}
        elif kind == "spend":
            chosen = [line for line in targeted(promotion) if not (promotion.get("full_price_only") and line["sku"] in marked_down)]
            discounts = list(spread(min(most, spend_amount(promotion, sum(line["net"] for line in chosen))), chosen, headroom))
        elif targeted(promotion) and order["shipping"] in promotion.get("methods", shop["shipping"]):
            if sum(line["net"] for line in targeted(promotion)) >= promotion.get("min_spend", 0):
                discounts = [(shipping, min(most, share(shipping["net"], promotion.get("rate", 10_000))))]
        for part, amount in discounts:
            if amount:
                part["discounts"][promotion["id"]] = amount
                part["net"] -= amount
        if any(amount for _, amount in discounts):
            applied.append(promotion["id"])
    return applied
