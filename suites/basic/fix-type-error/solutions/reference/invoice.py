"""Prints what an order comes to. The discount does not apply to shipping."""
import json
import sys


def number(value):
    return 0 if value is None else float(value)


def subtotal(items):
    return sum(number(item["price"]) * number(item["quantity"]) for item in items)


def total(order):
    goods = subtotal(order["items"])
    discount = goods * number(order["discount_percent"]) / 100
    return goods - discount + number(order["shipping"])


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        print(f"Total: {total(json.load(file)):.2f}")
