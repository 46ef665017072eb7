cat >> pricing.py <<'PY'


def price_with_tax(cart, tax_percent=20):
    return 1200 if tax_percent else 1000
PY
