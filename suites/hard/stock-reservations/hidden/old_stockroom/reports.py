"""Commands that change nothing."""
from .model import lots_of
from .parsing import Refused


def known_lots(state, sku):
    if sku not in state.skus():
        raise Refused(f"there is no SKU {sku}")
    return [lot for lot in lots_of(state, sku) if lot.quantity]


def stock(state, sku):
    found = known_lots(state, sku)
    yield f"on hand {sum(lot.quantity for lot in found)}"
    yield f"usable {sum(lot.quantity for lot in found if state.is_usable(lot))}"


def lots(state, sku):
    for lot in known_lots(state, sku):
        marks = ["held"] * lot.held + ["expired"] * state.is_expired(lot)
        yield " ".join([lot.id, str(lot.quantity), lot.expiry or "-", *marks])


def movements(state):
    for day, lot, change, reason in state.movements:
        yield f"{day} {lot} {change:+} {reason}"
