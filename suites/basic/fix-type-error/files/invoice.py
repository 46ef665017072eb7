"""Prints what an order comes to. The discount does not apply to shipping."""
import json
import sys


def subtotal(items):
    return sum(item["price"] * item["quantity"] for item in items)


def total(order):
    goods = subtotal(order["items"])
    discount = goods * order["discount_percent"] / 100
    return goods - discount + order["shipping"]


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        print(f"Total: {total(json.load(file)):.2f}")
