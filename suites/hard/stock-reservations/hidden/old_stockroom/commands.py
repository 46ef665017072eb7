"""Commands that change the state. Each gives the lines to print."""
from dataclasses import replace

from . import parsing
from .model import Lot, lot_order, lots_of
from .parsing import Refused


def add_lot(state, lot):
    if parsing.name(lot.id) in state.lots:
        raise Refused(f"there is a lot {lot.id} already")
    state.lots[lot.id] = lot
    return lot


def receive(state, key, sku, quantity, expiry=None):
    if parsing.name(sku) in state.kits:
        raise Refused(f"{sku} is a kit")
    lot = add_lot(state, Lot(key, sku, 0, expiry and parsing.day(expiry), state.today))
    state.move(lot, parsing.number(quantity), "received")
    yield f"received {key}"


def ship(state, item, quantity):
    taken = []
    for sku, each in state.parts(item).items():
        wanted = each * parsing.number(quantity)
        for lot in filter(state.is_usable, lots_of(state, sku)):
            units = min(wanted, lot.quantity)
            wanted -= units
            if units:
                taken.append((lot, units))
        if wanted:
            raise Refused(f"{sku} is {wanted} short")
    for lot, units in sorted(taken, key=lambda pair: lot_order(pair[0])):
        state.move(lot, -units, "shipped")
        yield f"{lot.id} {units}"


def count(state, key, quantity):
    lot = state.lot(key)
    change = parsing.number(quantity, 0) - lot.quantity
    state.move(lot, change, "counted")
    yield f"{key} {change:+}"


def hold(state, key):
    state.lot(key).held = True
    yield f"held {key}"


def release(state, key):
    state.lot(key).held = False
    yield f"released {key}"


def split(state, key, new, quantity):
    lot, units = state.lot(key), parsing.number(quantity)
    if units >= lot.quantity:
        raise Refused(f"{key} has only {lot.quantity}")
    part = add_lot(state, replace(lot, id=new, quantity=0))
    state.move(lot, -units, "split")
    state.move(part, units, "split")
    yield f"split {key}"


def writeoff(state):
    for lot in sorted(state.lots.values(), key=lot_order):
        if state.is_expired(lot) and lot.quantity:
            yield f"{lot.id} {lot.quantity}"
            state.move(lot, -lot.quantity, "expired")


def kit(state, name, *words):
    parts = parsing.pairs(words)
    if parsing.name(name) in state.skus() or name in parts:
        raise Refused(f"{name} is an SKU")
    if any(sku in state.kits for sku in parts):
        raise Refused("a kit cannot hold a kit")
    state.kits[name] = parts
    yield f"defined {name}"


def rename(state, item, new):
    state.parts(item)
    if parsing.name(new) in state.kits or new in state.skus():
        raise Refused(f"there is an item {new} already")

    def renamed(name):
        return new if name == item else name

    for lot in state.lots.values():
        lot.sku = renamed(lot.sku)
    state.kits = {
        renamed(name): {renamed(sku): each for sku, each in parts.items()} for name, parts in state.kits.items()
    }
    yield f"renamed {item}"


def day(state, text):
    if parsing.day(text) < state.today:
        raise Refused(f"today is already {state.today}")
    state.today = text
    yield f"today is {text}"
