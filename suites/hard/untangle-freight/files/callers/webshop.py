"""The checkout's use of freight. It belongs to another team."""
import freight
from freight import REMOTE, WARNINGS


def close_road(prefix):
    REMOTE.append(prefix)


def checkout(basket, postcode, express, account):
    del WARNINGS[:]
    try:
        price = freight.quote_parcel((item for item in basket if not item.get("digital")), postcode, express, account)
    except Exception as error:
        return {"error": "%s: %s" % (type(error).__name__, error)}
    return {
        "price": price,
        "zone": freight.last_zone,
        "labels": [item.get("charged") for item in basket],
        "notes": list(WARNINGS),
    }


def without_fuel(quote, *args):
    usual, freight.FUEL_PERCENT = freight.FUEL_PERCENT, 0
    try:
        return quote(*args)
    finally:
        freight.FUEL_PERCENT = usual
