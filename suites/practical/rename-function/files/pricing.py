TAX_PERCENT = 20


def calc_total(cart, tax_percent=TAX_PERCENT):
    """The price of a cart in cents, with tax."""
    net = sum(line["cents"] * line["quantity"] for line in cart)
    return net * (100 + tax_percent) // 100


def calc_total_weight(cart):
    return sum(line["grams"] * line["quantity"] for line in cart)


def saving(cart, discount_percent):
    # The discount applies after tax, so start from calc_total.
    return calc_total(cart) * discount_percent // 100
