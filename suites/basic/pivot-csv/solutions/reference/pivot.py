import csv
import sys
from collections import Counter, defaultdict

source, target = sys.argv[1:]
units = defaultdict(Counter)
with open(source, newline="", encoding="utf-8") as file:
    for sale in csv.DictReader(file):
        units[sale["product"]][sale["month"]] += int(sale["units"])

months = sorted({month for sold in units.values() for month in sold})
table = [["product", *months]]
for product in sorted(units, key=str.casefold):
    table.append([product, *(units[product][month] for month in months)])

with open(target, "w", newline="", encoding="utf-8") as file:
    csv.writer(file).writerows(table)
