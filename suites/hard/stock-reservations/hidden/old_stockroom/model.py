from dataclasses import dataclass, field

from .parsing import Refused


@dataclass
class Lot:
    id: str
    sku: str
    quantity: int
    expiry: str | None
    received: str
    held: bool = False


@dataclass
class State:
    today: str = "2030-01-01"
    lots: dict = field(default_factory=dict)
    kits: dict = field(default_factory=dict)
    movements: list = field(default_factory=list)
    history: list = field(default_factory=list)

    def lot(self, key):
        if key not in self.lots:
            raise Refused(f"there is no lot {key}")
        return self.lots[key]

    def skus(self):
        return {lot.sku for lot in self.lots.values()} | {sku for parts in self.kits.values() for sku in parts}

    def parts(self, item):
        """What one of an SKU or a kit takes."""
        if item in self.kits:
            return self.kits[item]
        if item in self.skus():
            return {item: 1}
        raise Refused(f"there is no item {item}")

    def is_expired(self, lot):
        return lot.expiry is not None and lot.expiry < self.today

    def is_usable(self, lot):
        return not lot.held and not self.is_expired(lot)

    def move(self, lot, change, reason):
        """Every change of a quantity is recorded."""
        if change:
            lot.quantity += change
            self.movements.append([self.today, lot.id, change, reason])


def lot_order(lot):
    """What expires first goes first."""
    return (lot.expiry is None, lot.expiry or "", lot.received, lot.id)


def lots_of(state, sku):
    return sorted((lot for lot in state.lots.values() if lot.sku == sku), key=lot_order)
