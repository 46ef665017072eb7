from collections import Counter
from math import prod

from .catalog import quantities, unit_price
from .eligibility import code_statuses, open_promotions
from .money import share
from .promotions import Basket, Run, choices
from .shipping import shipping_fee
from .stores import best_choice
from .tax import add_tax, shipping_rate


def priced_lines(shop, counts):
    lines = []
    for sku, quantity in counts.items():
        if quantity > 0:
            price = unit_price(shop["products"][sku], quantity)
            lines.append({"sku": sku, "quantity": quantity, "unit_price": price, "net": price * quantity})
    return lines


def bill(shop, order, run, rate):
    """Taxes a run of promotions, with `rate` on its shipping, and adds it up."""
    add_tax(shop, order, run.lines)
    shipping = {**run.shipping, "tax": share(run.shipping["net"], rate)}
    total = sum(part["net"] + part["tax"] for part in [*run.lines, shipping])
    return {"lines": run.lines, "shipping": shipping, "applied": run.applied, "total": total}


def candidates(shop, order, basket):
    promotions = open_promotions(shop, order)
    names = Counter(each["exclusive"] for each in promotions if "exclusive" in each)
    if prod(count + 1 for count in names.values()) <= 200:
        return choices(promotions)
    without_names = choices([each for each in promotions if "exclusive" not in each])
    return [*without_names, best_choice(shop, order, basket, [each for each in promotions if not each.get("alone")])]


def quote(shop, order):
    lines = priced_lines(shop, quantities(order["lines"]))
    basket = Basket(shop, order["shipping"], lines, shipping_fee(shop, order["shipping"], lines))
    runs = (Run(basket, choice) for choice in candidates(shop, order, basket))
    bills = (bill(shop, order, run, shipping_rate(shop, order, run.lines)) for run in runs)
    best = min(bills, key=lambda each: (each["total"], len(each["applied"]), sorted(each["applied"])))
    codes = code_statuses(shop, order, best["applied"], lambda promotion: bool(Run(basket, [promotion]).applied))
    return {**best, "codes": codes}
