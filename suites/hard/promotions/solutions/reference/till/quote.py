from math import prod

from .catalog import quantities, unit_price
from .eligibility import open_promotions, plain, refusal
from .money import share
from .promotions import run_promotions
from .search import best_choice, combinations, rivalries
from .shipping import shipping_fee
from .tax import add_tax, shipping_rate

STATUSES = ["applied", "outbid", "no_effect", "used_up", "not_eligible", "inactive"]


def priced_lines(shop, counts):
    lines = []
    for sku, quantity in counts.items():
        if quantity > 0:
            price = unit_price(shop["products"][sku], quantity)
            lines.append({"sku": sku, "quantity": quantity, "unit_price": price, "discounts": {}, "net": price * quantity})
    return lines


def priced(shop, order, counts, promotions, original=None):
    """With `original`, the quote of the whole order, shipping keeps its fee and its tax rate."""
    lines = priced_lines(shop, counts)
    fee = original["shipping"]["fee"] if original else shipping_fee(shop, order["shipping"], lines)
    shipping = {"fee": fee, "discounts": {}, "net": fee}
    applied = run_promotions(shop, order, promotions, lines, shipping)
    add_tax(shop, order, lines)
    shipping["tax"] = share(shipping["net"], shipping_rate(shop, order, original["lines"] if original else lines))
    total = sum(part["net"] + part["tax"] for part in [*lines, shipping])
    return {"lines": lines, "shipping": shipping, "applied": applied, "total": total}


def choices(shop, order, counts):
    """Those that may be the best."""
    promotions = open_promotions(shop, order)
    sociable = [p for p in promotions if not p.get("alone")]
    for promotion in promotions:
        if promotion.get("alone"):
            yield [promotion, *(p for p in sociable if p["kind"] == "shipping" and "exclusive" not in p)]
    if prod(map(len, rivalries(sociable))) <= 200:
        yield from combinations(sociable)
    else:
        lines = priced_lines(shop, counts)
        yield best_choice(shop, order, sociable, lines, shipping_fee(shop, order["shipping"], lines))


def quote(shop, order):
    counts = quantities(order["lines"])
    best = min(
        (priced(shop, order, counts, choice) for choice in choices(shop, order, counts)),
        key=lambda one: (one["total"], len(one["applied"]), sorted(one["applied"])),
    )

    def status(promotion):
        if promotion["id"] in best["applied"]:
            return "applied"
        return refusal(shop, order, promotion) or ("outbid" if priced(shop, order, counts, [promotion])["applied"] else "no_effect")

    codes = {}
    for code in order.get("codes", []):
        found = [status(p) for p in shop.get("promotions", []) if "code" in p and plain(p["code"]) == plain(code)]
        codes.setdefault(plain(code), {"code": code, "status": min(found, key=STATUSES.index, default="unknown")})
    return {**best, "codes": list(codes.values())}
