from dataclasses import dataclass

from depot.pricing import unit_price


@dataclass
class Item:
    name: str
    price: float
    quantity: int

    def value(self):
        return unit_price(self.price, self.quantity) * self.quantity
