import json
import sys

from depot.items import Item
from depot.pricing import quote
from depot.settings import load

with open(sys.argv[1]) as file:
    stock = json.load(file)

report = load(stock.get("settings", {}))["report"]
for row in stock["items"]:
    item = Item(**row)
    print(f"{item.name}: {item.value():.2f}")
print(f"{report['label']}: {quote(stock['items']):.2f} {report['currency']}")
