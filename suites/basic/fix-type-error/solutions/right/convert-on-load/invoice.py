"""Prints what an order comes to. The discount does not apply to shipping."""
import json
import sys
from decimal import Decimal

NUMERIC = {"price", "quantity", "discount_percent", "shipping"}


def with_decimals(record):
    return {key: Decimal(str(value or 0)) if key in NUMERIC else value for key, value in record.items()}


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        order = json.load(file, object_hook=with_decimals)
    goods = sum(item["price"] * item["quantity"] for item in order["items"])
    print(f"Total: {goods * (100 - order['discount_percent']) / 100 + order['shipping']:.2f}")
