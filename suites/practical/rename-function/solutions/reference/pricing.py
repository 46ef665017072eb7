TAX_PERCENT = 20


def price_with_tax(cart, tax_percent=TAX_PERCENT):
    """The price of a cart in cents, with tax."""
    net = sum(line["cents"] * line["quantity"] for line in cart)
    return net * (100 + tax_percent) // 100


def calc_total_weight(cart):
    return sum(line["grams"] * line["quantity"] for line in cart)


def saving(cart, discount_percent):
    # The discount applies after tax, so start from price_with_tax.
    return price_with_tax(cart) * discount_percent // 100
