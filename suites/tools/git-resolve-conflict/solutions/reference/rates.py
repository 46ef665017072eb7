BASE_CENTS = {
    "DE": 400,
    "FR": 600,
    "NO": 900,
}


def postage_cents(country, grams, express=False):
    """What a parcel costs, in cents. Raises KeyError for a country that we do not ship to."""
    kilos = (grams + 999) // 1000
    return BASE_CENTS[country] + (300 if express else 150) * kilos
