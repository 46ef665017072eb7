from .catalog import quantities
from .promotions import Basket, Run
from .quote import bill, priced_lines, quote
from .tax import shipping_rate


def refunds(shop, order, returns):
    """What to pay back for each parcel that was returned, in order. A parcel is a list like order["lines"].

    What the customer keeps is priced afresh, so a volume break can be lost. We never ask for more money, but a later
    refund makes up for it. Shipping is paid back only when nothing is kept.

    Only the promotions that the order got run again, with its shipping fee and its rate of tax on shipping.
    """
    original = quote(shop, order)
    promotions = [each for each in shop.get("promotions", []) if each["id"] in original["applied"]]
    fee, rate = original["shipping"]["fee"], shipping_rate(shop, order, original["lines"])
    kept, paid, amounts = quantities(order["lines"]), original["total"], []
    for parcel in returns:
        for sku, quantity in quantities(parcel).items():
            if quantity > kept.get(sku, 0):
                raise ValueError(f"more of {sku} came back than was kept")
            kept[sku] = kept.get(sku, 0) - quantity
        lines = priced_lines(shop, kept)
        run = Run(Basket(shop, order["shipping"], lines, fee), promotions)
        owed = bill(shop, order, run, rate)["total"] if lines else 0
        amounts.append(max(0, paid - owed))
        paid -= amounts[-1]
    return amounts
