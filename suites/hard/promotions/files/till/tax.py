from .catalog import is_gift_card
from .money import allocate, share


def rate_of(shop, order, line):
    product = shop["products"][line["sku"]]
    if order["customer"].get("tax_exempt") or is_gift_card(shop, product):
        return 0
    return shop["tax_rates"][product["tax"]]


def add_tax(shop, order, lines):
    """The tax office wants one rounding for each rate."""
    for rate in {rate_of(shop, order, line) for line in lines}:
        taxed = [line for line in lines if rate_of(shop, order, line) == rate]
        nets = [line["net"] for line in taxed]
        for line, tax in zip(taxed, allocate(share(sum(nets), rate), nets)):
            line["tax"] = tax


def shipping_rate(shop, order, lines):
    """Shipping is taxed like the most heavily taxed goods that are paid for."""
    return max((rate_of(shop, order, line) for line in lines if line["net"] > 0), default=0)
