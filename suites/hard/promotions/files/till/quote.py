from .catalog import quantities, unit_price
from .money import share
from .shipping import shipping_fee
from .tax import add_tax, shipping_rate


def priced_lines(shop, counts):
    lines = []
    for sku, quantity in counts.items():
        if quantity > 0:
            price = unit_price(shop["products"][sku], quantity)
            lines.append({"sku": sku, "quantity": quantity, "unit_price": price, "net": price * quantity})
    return lines


def quote(shop, order):
    lines = priced_lines(shop, quantities(order["lines"]))
    add_tax(shop, order, lines)
    fee = shipping_fee(shop, order["shipping"], lines)
    shipping = {"fee": fee, "net": fee, "tax": share(fee, shipping_rate(shop, order, lines))}
    return {"lines": lines, "shipping": shipping, "total": sum(part["net"] + part["tax"] for part in [*lines, shipping])}
