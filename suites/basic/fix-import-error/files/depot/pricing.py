from depot.items import Item

BULK_QUANTITY = 100


def unit_price(price, quantity):
    return price * 0.9 if quantity >= BULK_QUANTITY else price


def quote(rows):
    return sum(Item(**row).value() for row in rows)
