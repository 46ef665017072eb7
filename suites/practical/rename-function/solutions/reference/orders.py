from pricing import price_with_tax, calc_total_weight


def revenue(carts):
    return sum(price_with_tax(cart) for cart in carts)


def largest(carts):
    return max(carts, key=price_with_tax)


def export_row(order_id, cart):
    """A row for the accounting system, which reads these keys."""
    return {"order": order_id, "calc_total": price_with_tax(cart), "grams": calc_total_weight(cart)}
