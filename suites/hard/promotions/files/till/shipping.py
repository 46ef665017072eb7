from .catalog import is_gift_card


def shipping_fee(shop, method, lines):
    """Gift cards go by mail, for nothing."""
    parcels = [line for line in lines if not is_gift_card(shop, shop["products"][line["sku"]])]
    if not parcels:
        return 0
    grams = sum(shop["products"][line["sku"]]["grams"] * line["quantity"] for line in parcels)
    tariff = shop["shipping"][method]
    return tariff["base"] + tariff["per_kg"] * -(-grams // 1000)
