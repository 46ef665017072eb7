import sys
from collections import defaultdict
from decimal import Decimal

totals = defaultdict(Decimal)
for line in sys.stdin:
    if line.strip() and not line.startswith("#"):
        name, amount = line.rsplit(maxsplit=1)
        totals[name] += Decimal(amount)

for name in sorted(totals, key=lambda name: (-totals[name], name)):
    print(f"{name}: {totals[name]:.2f}")
