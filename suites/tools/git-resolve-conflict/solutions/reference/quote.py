import rates


def options(country, grams):
    return {speed: rates.postage_cents(country, grams, express=speed == "express") for speed in ("standard", "express")}
