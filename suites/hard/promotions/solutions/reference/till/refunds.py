from .catalog import quantities
from .quote import priced, quote


def refunds(shop, order, returns):
    """What to pay back for each parcel that was returned, in order. A parcel is a list like order["lines"].

    What the customer keeps is priced afresh, so a volume break can be lost. We never ask for more money, but a later
    refund makes up for it. Shipping is paid back only when nothing is kept.
    """
    original = quote(shop, order)
    applied = [p for p in shop.get("promotions", []) if p["id"] in original["applied"]]
    kept, paid, amounts = quantities(order["lines"]), original["total"], []
    for parcel in returns:
        for sku, quantity in quantities(parcel).items():
            if quantity > kept.get(sku, 0):
                raise ValueError(f"more of {sku} came back than was kept")
            kept[sku] = kept.get(sku, 0) - quantity
        owed = priced(shop, order, kept, applied, original)["total"] if any(kept.values()) else 0
        amounts.append(max(0, paid - owed))
        paid -= amounts[-1]
    return amounts
