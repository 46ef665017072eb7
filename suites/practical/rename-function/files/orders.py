from pricing import calc_total, calc_total_weight


def revenue(carts):
    return sum(calc_total(cart) for cart in carts)


def largest(carts):
    return max(carts, key=calc_total)


def export_row(order_id, cart):
    """A row for the accounting system, which reads these keys."""
    return {"order": order_id, "calc_total": calc_total(cart), "grams": calc_total_weight(cart)}
