from .catalog import quantities
from .quote import priced_lines, quote
from .tax import add_tax


def refunds(shop, order, returns):
    """What to pay back for each parcel that was returned, in order. A parcel is a list like order["lines"].

    What the customer keeps is priced afresh, so a volume break can be lost. We never ask for more money, but a later
    refund makes up for it. Shipping is paid back only when nothing is kept.
    """
    original = quote(shop, order)
    kept, paid, amounts = quantities(order["lines"]), original["total"], []
    for parcel in returns:
        for sku, quantity in quantities(parcel).items():
            if quantity > kept.get(sku, 0):
                raise ValueError(f"more of {sku} came back than was kept")
            kept[sku] = kept.get(sku, 0) - quantity
        lines = priced_lines(shop, kept)
        add_tax(shop, order, lines)
        owed = sum(part["net"] + part["tax"] for part in [*lines, original["shipping"]]) if lines else 0
        amounts.append(max(0, paid - owed))
        paid -= amounts[-1]
    return amounts
