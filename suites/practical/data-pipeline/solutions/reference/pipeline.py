import json
import sys


def keep_sales(orders):
    return [order for order in orders if order["status"] in ("paid", "shipped") and order["quantity"] > 0]


def to_sales(orders):
    return [
        {
            "id": order["id"],
            "region": order["region"].strip().lower(),
            "amount": order["quantity"] * order["unit_cents"] / 100,
        }
        for order in orders
    ]


def summarize(sales):
    regions = {}
    for sale in sales:
        regions.setdefault(sale["region"], []).append(sale["amount"])
    return {
        region: {
            "count": len(amounts),
            "total": round(sum(amounts), 2),
            "average": round(sum(amounts) / len(amounts), 2),
        }
        for region, amounts in regions.items()
    }


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        print(json.dumps(summarize(to_sales(keep_sales(json.load(file))))))
