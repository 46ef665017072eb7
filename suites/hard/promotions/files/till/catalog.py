def sku_of(text):
    """Staff type SKUs in any case, wherever they type them. The keys of shop["products"] are in capitals."""
    return text.strip().upper()


def unit_price(product, quantity):
    """The price of the largest volume break that the quantity reaches."""
    reached = [(least, price) for least, price in product.get("breaks", []) if quantity >= least]
    return max(reached)[1] if reached else product["price"]


def ancestry(shop, category):
    """A category and all those above it."""
    while category is not None:
        yield category
        category = shop["categories"][category]


def is_gift_card(shop, product):
    return any("gift-cards" in ancestry(shop, category) for category in product["categories"])


def quantities(entries):
    """A SKU that was scanned twice is one line, where it first came."""
    merged = {}
    for entry in entries:
        sku = sku_of(entry["sku"])
        merged[sku] = merged.get(sku, 0) + entry["quantity"]
    return merged
